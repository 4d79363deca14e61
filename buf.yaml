version: v2
modules:
  - path: proto
    includes:
      - proto/erun
  # Google's protos come from a package; see bazel/pins/googleapis.txt.
  - path: .tools/googleapis
    includes:
      - .tools/googleapis/google/api
    lint:
      ignore:
        - .tools/googleapis
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # RPCs take and return the models themselves, not wrappers around them.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
