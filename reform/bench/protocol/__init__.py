"""What a trial is: the split, what all methods share, and what each may ask for."""
