users:
  - {email: admin@example.com, role: owner, groups: [finance]}
  - {email: support@example.com, role: member}

agents:
  - {name: support, level: supervised, auto_approve: [{source: shop, tool: refund_order}]}

sources:
  - name: shop
    trust_reads: true
    # Scripts stand in for a shop. They keep nothing and reach nothing.
    tools:
      - name: get_order
        description: Looks up an order.
        behaviour: read
        input_schema:
          type: object
          required: [order_id]
          properties:
            order_id: {type: string, description: Such as A-1042.}
        script: |
          return {order_id: args.order_id, item: "Espresso machine", total: 480, currency: "USD",
                  card: {brand: "visa", number: "4242424242424242"}};
      - name: refund_order
        description: Refunds an order to the card that paid for it.
        input_schema:
          type: object
          required: [order_id, amount, reason]
          properties:
            order_id: {type: string}
            amount: {type: number, exclusiveMinimum: 0, description: In dollars.}
            reason: {type: string}
        script: |
          return {order_id: args.order_id, refunded: args.amount, currency: "USD"};
      - name: delete_customer
        description: Deletes a customer and their orders.
        behaviour: delete
        input_schema:
          type: object
          required: [email]
          properties:
            email: {type: string}
        script: |
          return {deleted: args.email};
    rules:
      - name: no card numbers
        match: {tool: get_order}
        actions:
          - redact: [card.number]
      - name: big refunds
        match: {tool: refund_order, when: "args.amount > 100"}
        actions:
          - hold:
              approvers: ["group:finance"]
              someone_else: true
              decide_from: [portal, api]
              message: Refunds over $100 need someone from finance.
      - name: no deletions
        match: {behaviour: delete}
        actions:
          - deny: Agents may not delete customers.

servers:
  - {name: main, sources: [shop], on_pause: hold}
