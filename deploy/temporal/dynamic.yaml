frontend.enableServerVersionCheck:
  - value: false
