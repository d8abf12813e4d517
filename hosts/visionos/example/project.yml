# For XcodeGen. docs/visionos.md has the steps.
name: SteadyframeExample
targets:
  SteadyframeExample:
    templates: [RustApp]
    templateAttributes: { id: org.example.steadyframe, folder: release/examples, library: visionos }
  SteadyframeViewer:
    templates: [RustApp]
    templateAttributes: { id: org.example.steadyframe.viewer, folder: release, library: steadyframe_cli }
targetTemplates:
  RustApp:
    type: application
    platform: visionOS
    deploymentTarget: "26.0"
    sources: [ExampleApp.swift, ../swift]
    settings:
      PRODUCT_BUNDLE_IDENTIFIER: ${id}
      SWIFT_VERSION: "5.0"
      SWIFT_OBJC_BRIDGING_HEADER: ../swift/steadyframe_main.h
      ARCHS: arm64
      LIBRARY_SEARCH_PATHS[sdk=xros*]: $(SRCROOT)/../../../target/aarch64-apple-visionos/${folder}
      LIBRARY_SEARCH_PATHS[sdk=xrsimulator*]: $(SRCROOT)/../../../target/aarch64-apple-visionos-sim/${folder}
      OTHER_LDFLAGS: -l${library} -liconv
    dependencies:
      - sdk: CompositorServices.framework
      - sdk: CoreGraphics.framework
      - sdk: Metal.framework
      - sdk: QuartzCore.framework
      - sdk: UIKit.framework
    info:
      path: Info.plist
      properties:
        NSHandsTrackingUsageDescription: Your hands can take hold of things.
        NSWorldSensingUsageDescription: The room's light falls on the things that are shown.
        UIApplicationSceneManifest:
          UIApplicationSupportsMultipleScenes: true
          UIApplicationPreferredDefaultSceneSessionRole: UIWindowSceneSessionRoleApplication
