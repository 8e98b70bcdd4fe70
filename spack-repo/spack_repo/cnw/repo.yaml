repo:
  namespace: cnw
  api: v2.2
