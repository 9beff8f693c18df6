# The operator's file for the server and the workers in compose.yaml. Models follow from the keys in keys.env unless
# listed here.
fleet: compose
host: { folders: [/repos] }
sandbox: { mode: required }
serve:
  url: http://127.0.0.1:8080 # for a team, the https:// address of your proxy
  repos: [https://github.com/YOUR-ORGANISATION/*]
