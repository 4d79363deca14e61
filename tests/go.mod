// It gets its other dependencies from client/go.mod, through go.work.
module erun-status/tests

go 1.26.0

ignore node_modules

require connectrpc.com/connect v1.21.1
