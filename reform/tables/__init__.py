"""From the user's table to numbers: input checks, column roles, preparation and the target."""
