# The node's /tmp. The PCT has the server and the personality the route; Linux's FUSE server has both.
scratch_server_sources = files('locks.c', 'names.c', 'opens.c', 'server.c', 'store.c', 'tree.c')
scratch_route_sources = files('route.c')
