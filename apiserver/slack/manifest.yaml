# Create the app from this at https://api.slack.com/apps. docs/notifications.md has the steps.
display_information:
  name: Holdpoint
  description: Tells you when an agent's call is waiting for approval.
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: true
  bot_user:
    display_name: Holdpoint
oauth_config:
  scopes:
    bot:
      - chat:write
      - users:read
      - users:read.email
settings:
  # For HTTP instead, set this to false and add under interactivity:
  #   request_url: https://holdpoint.example.com/slack/interactions
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
