# A refund that finance reviews when it is large. See README.md beside this file.
users:
  - {email: admin@example.com, role: owner}
  - {email: finance@example.com, groups: [finance]}
  - {email: support@example.com}
sources:
  # These scripts stand in for a shop. Put your own MCP server or OpenAPI document in their place.
  - name: shop
    tools:
      - name: get_order
        behaviour: read
        input_schema: {type: object, properties: {order: {type: string}}, required: [order]}
        script: |
          const totals = {"A-1": 40, "A-2": 1250};
          if (!(args.order in totals)) throw new Error("There is no such order.");
          return {order: args.order, total: totals[args.order], customer: "customer@example.com"};
      - name: refund
        behaviour: write
        input_schema: {type: object, properties: {order: {type: string}, amount: {type: number}}, required: [order, amount]}
        script: 'return {refund: "R-" + args.order};'
      - name: notify
        behaviour: write
        input_schema: {type: object, properties: {to: {type: string}, text: {type: string}}, required: [to, text]}
        script: "return {sent: args.text};"
servers:
  - {name: shop, sources: [shop]}
workflows:
  - name: refund
    description: Refunds an order. Finance reviews anything over 100.
    server: shop
    as_tool: true
    input:
      type: object
      properties:
        order: {type: string, title: Order, description: A-1 is small and A-2 is large.}
        reason: {type: string, title: Reason}
      required: [order, reason]
    nodes:
      - {id: order, tool: shop__get_order, arguments: {order: "=input.order"}}
      - id: size
        branch: [{when: "steps.order.total <= 100", next: pay}]
      - id: review
        approval:
          title: Refund over 100
          approvers: ["group:finance"]
          expires: 24h
          show: {order: "=input.order", amount: "=steps.order.total", reason: "=input.reason"}
        on_denied: decline
      - {id: pay, tool: shop__refund, arguments: {order: "=input.order", amount: "=steps.order.total"}}
      - id: confirm
        tool: shop__notify
        arguments: {to: "=steps.order.customer", text: "='Your refund is on its way: ' + steps.pay.refund"}
        next: end
      - id: decline
        tool: shop__notify
        arguments: {to: "=steps.order.customer", text: We cannot refund this order.}
    output: {refunded: "=has(steps.pay)"}
