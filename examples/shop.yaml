# What the curl, Python, OpenAI Agents and LangGraph examples call: see docs/clients.md.
agents:
  - name: shop-assistant
    level: full
    callback: {url: "http://127.0.0.1:8787/", secret: "${CALLBACK_SECRET}"}

sources:
  - name: store
    tools:
      - name: refund
        description: Refund an order.
        input_schema:
          type: object
          properties: {order: {type: string}, amount: {type: number}}
          required: [order, amount]
        script: "return {order: args.order, refunded: args.amount}"   # stands in for a real shop
    rules:
      - name: big refunds
        match: {tool: refund, when: "args.amount > 100"}
        actions:
          - hold: {}

servers:
  - name: store
    sources: [store]
