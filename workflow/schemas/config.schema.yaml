$schema: https://json-schema.org/draft/2020-12/schema
description: The settings in config.yaml, which explains each one.
type: object
additionalProperties: false
required: [suite, run, datasets, methods, trials, seed, overlap, shots, unlabelled, time_limit,
  figure3, settings, extra_datasets, suites, applications]
properties:
  suite: {type: string}
  run:
    type: [string, "null"]
    pattern: "^(?!(logs|prepared)$)[A-Za-z0-9_][A-Za-z0-9_.+-]*$"
  protocol: {enum: [standardised, published]}
  datasets: {$ref: "#/$defs/selection"}
  methods: {$ref: "#/$defs/selection"}
  compute: {$ref: "#/$defs/selection"}
  focus: {type: [string, "null"]}
  tuning:
    type: object
    additionalProperties: false
    properties:
      suite: {type: [string, "null"]}
      trials: {type: integer, minimum: 1, maximum: 10000}
      metric: {type: [string, "null"]}
  trials: {type: [integer, "null"], minimum: 1, maximum: 10000}
  seed: {type: integer, minimum: 0}
  overlap: {$ref: "#/$defs/overlap"}
  shots: {$ref: "#/$defs/shots"}
  unlabelled: {enum: [all, held_out]}
  time_limit: {type: number, exclusiveMinimum: 0, maximum: 1000000}
  figure3:
    type: object
    additionalProperties: false
    required: [datasets, overlaps, shots]
    properties:
      datasets: {type: array, items: {type: string}}
      methods: {type: array, items: {type: string}}
      overlaps: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/overlap"}}
      shots: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/shots"}}
  reproduction:
    type: object
    additionalProperties: false
    properties:
      splits: {type: integer, minimum: 1, maximum: 1000}
  labels:
    type: object
    additionalProperties: false
    properties:
      budgets: {type: [array, "null"], minItems: 1, uniqueItems: true, items: {type: integer, minimum: 0}}
      overlaps: {type: [array, "null"], minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/overlap"}}
  settings:
    type: [object, "null"]
    additionalProperties:
      type: object
      properties:
        file: {type: string}
        suites: {$ref: "#/$defs/names"}
        preparation: {enum: [standard, zscore, squashed, squashed_unit, null]}
  extra_datasets:
    type: [object, "null"]
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        file: {type: string}
        former: {type: string}
        current: {type: string}
        embeddings: {type: string}
        openml: {type: integer, minimum: 1}
        target: {type: [string, integer]}
        shots: {$ref: "#/$defs/shots"}
        ignore: {$ref: "#/$defs/names"}
        kind: {enum: [classes, number]}
        rename: {type: object, additionalProperties: {type: [string, number]}}
        recode:
          type: object
          additionalProperties: {type: object, additionalProperties: {type: [string, number]}}
        decimal: {enum: [".", ","]}
        encoding: {type: string}
        sheet: {type: string}
        header: {type: boolean}
        quote: {enum: ['"', "'", none]}
        roles: {type: object, additionalProperties: {enum: [number, category, ignore]}}
        similar_labels: {enum: [merge, distinct]}
        group: {type: [string, integer]}
        time: {type: [string, integer]}
        split_by:
          type: object
          additionalProperties: false
          required: [column, former]
          properties:
            column: {type: [string, integer]}
            former: {type: array, minItems: 1, items: {type: [string, number, boolean]}}
  suites:
    type: [object, "null"]
    propertyNames: {$ref: "#/properties/run"}
    additionalProperties: {$ref: "#/$defs/names"}
  applications:
    type: object
    additionalProperties: false
    required: [embeddings, reviews, periods, item_embeddings]
    properties:
      embeddings: {type: string}
      reviews: {type: [string, "null"]}
      item_embeddings: {type: [string, "null"]}
      periods:
        type: array
        minItems: 3
        maxItems: 3
        items: {type: array, minItems: 2, maxItems: 2, items: {type: integer}}
$defs:
  names: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  selection: {type: [string, array], minItems: 1, uniqueItems: true, items: {type: string}}
  overlap: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  shots: {type: integer, minimum: 1}
