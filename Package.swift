// swift-tools-version: 6.0
// The Swift client. This file is at the root, where SwiftPM looks for it in a git repository.
import PackageDescription

let package = Package(
  name: "erun-status",
  platforms: [.macOS(.v15), .iOS(.v18)],
  products: [
    .library(name: "ErunStatus", targets: ["ErunStatus"])
  ],
  dependencies: [
    .package(url: "https://github.com/grpc/grpc-swift-2.git", from: "2.3.0"),
    .package(url: "https://github.com/grpc/grpc-swift-nio-transport.git", from: "2.6.2"),
    .package(url: "https://github.com/grpc/grpc-swift-protobuf.git", from: "2.2.1"),
    .package(url: "https://github.com/apple/swift-protobuf.git", from: "1.37.0"),
  ],
  targets: [
    .target(
      name: "ErunStatus",
      dependencies: [
        .product(name: "GRPCCore", package: "grpc-swift-2"),
        .product(name: "GRPCNIOTransportHTTP2Posix", package: "grpc-swift-nio-transport"),
        .product(name: "GRPCProtobuf", package: "grpc-swift-protobuf"),
        .product(name: "SwiftProtobuf", package: "swift-protobuf"),
      ],
      path: "client/swift/ErunStatus"
    ),
    .executableTarget(name: "erun-status-example", dependencies: ["ErunStatus"], path: "client/swift/Example"),
    // Driven by `./dev test-swift`.
    .executableTarget(name: "erun-status-probe", dependencies: ["ErunStatus"], path: "tests/interop/swift/Probe"),
  ]
)
