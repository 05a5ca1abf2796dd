openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: "https://{region}.example.com/v1", variables: {region: {default: eu}}}]
paths:
  /items/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getItem
      parameters:
        - {name: tenant, in: query, schema: {type: string}}
        - {name: tags, in: query, schema: {type: array, items: {type: string}}}
        - {name: csv, in: query, explode: false, schema: {type: array, items: {}}}
        - {name: pipes, in: query, style: pipeDelimited, explode: false, schema: {type: array, items: {}}}
        - {name: deep, in: query, style: deepObject, schema: {type: object}}
        - {name: free, in: query, schema: {type: object}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: key, in: query, schema: {type: string}}
        - {name: id, in: query, schema: {type: integer}}
        - {name: X-Trace, in: header, schema: {type: array, items: {}}}
        - {name: Authorization, in: header, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
    put:
      operationId: putItem
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, properties: {id: {type: integer}}}}}
    delete: {}
  /café/{label}/{matrix}:
    get:
      operationId: styled
      parameters:
        - {name: label, in: path, style: label, explode: true, schema: {}}
        - {name: matrix, in: path, style: matrix, explode: true, schema: {}}
  /orders:
    post:
      operationId: createOrder
      requestBody:
        required: true
        content:
          application/xml: {schema: {$ref: "#/components/schemas/Order"}}
          application/json: {schema: {$ref: "#/components/schemas/Order"}}
    patch:
      operationId: optionalOrder
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
    put:
      operationId: putOrders
      requestBody: {content: {application/json: {schema: {type: array, items: {type: integer}}}}}
  /charges:
    post:
      operationId: charge
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {amount: {type: number}, metadata: {type: object}, expand: {type: array, items: {}}}}
            encoding: {metadata: {style: deepObject, explode: true}}
  /uploads:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {note: {type: string}, meta: {type: object}, files: {type: array, items: {type: string, format: binary}}}}
    put:
      operationId: uploadRaw
      requestBody: {content: {image/png: {schema: {type: string, format: binary}}}}
  /broken:
    get: {operationId: dangling, parameters: [{$ref: "#/components/parameters/Gone"}]}
    put: {operationId: outside, requestBody: {content: {application/json: {schema: {$ref: "other.yaml#/Thing"}}}}}
    post: {operationId: circular, requestBody: {$ref: "#/paths/~1broken/post/requestBody"}}
  /sloppy/{undeclared}:
    get: {operationId: twice}
    post:
      operationId: twice
      requestBody:
        required: true
        content:
          "*/*":
            schema:
              properties:
                name: {type: String, required: true, pattern: "^(?!x)", minLength: "2", maxLength: -1}
                code: {type: string, enum: [200, 404], nullable: true}
                size: {type: int, minimum: 1, exclusiveMinimum: true, multipleOf: 0}
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: key}
  schemas:
    Order:
      allOf:
        - required: [id, created]
          properties:
            id: {type: integer, maximum: 9007199254740993}
            created: {type: string, readOnly: true}
        - properties:
            price: {type: number}
            parent: {$ref: "#/components/schemas/Order"}
