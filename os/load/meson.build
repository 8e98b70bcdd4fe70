load_agent_sources = files('agent.c')
io_client_sources = files('io_client.c', 'keys.c')
