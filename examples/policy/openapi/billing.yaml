openapi: 3.0.3
info: {title: Billing, version: "1"}
paths:
  /refunds:
    post:
      operationId: createRefund
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [amount], properties: {amount: {type: number}, currency: {type: string}}}
      responses: {"200": {description: The refund.}}
