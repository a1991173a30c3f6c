deployment: {}
