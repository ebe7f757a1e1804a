readSettings: true
