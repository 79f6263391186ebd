init_proto = custom_target(input: 'init.proto', output: proto_outputs, command: protoc)
command_log_proto = custom_target(input: 'command_log.proto', output: proto_outputs, command: protoc)
parsers_proto = custom_target(input: 'parsers.proto', output: proto_outputs, command: protoc)
filter_cache_proto = custom_target(input: 'filter_cache.proto', output: proto_outputs, command: protoc)
