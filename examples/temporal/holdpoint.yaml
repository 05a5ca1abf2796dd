users:
  - {email: admin@example.com, role: owner}
  - {email: pipeline@example.com}
agents:
  - {name: deployer}
servers:
  - {name: releases}
workflows:
  - name: deploy
    server: releases
    nodes:
      - id: review
        approval: {title: Deploy to production, approvers: [admin@example.com], show: "=input"}
