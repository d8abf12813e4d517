import CoreVideo
import Foundation
import Metal
import simd

// visionOS

public enum DataProviderState: Sendable { case initialized, running, paused, stopped }

public protocol DataProvider: AnyObject, Sendable {}

extension DataProvider {
    public static var isSupported: Bool { true }
    public var state: DataProviderState { .running }
}

public final class ARKitSession: Sendable {
    public enum AuthorizationType: Sendable { case handTracking, worldSensing }
    public enum AuthorizationStatus: Sendable { case notDetermined, allowed, denied }

    public init() {}
    public func run(_ providers: [any DataProvider]) async throws {}
    public func stop() {}
    public func requestAuthorization(for types: [AuthorizationType]) async -> [AuthorizationType: AuthorizationStatus] { [:] }
}

public struct DeviceAnchor: Sendable { public let originFromAnchorTransform: simd_float4x4 }

public final class WorldTrackingProvider: DataProvider {
    public init() {}
    public func queryDeviceAnchor(atTimestamp: TimeInterval) -> DeviceAnchor? { nil }
}

public struct HandSkeleton: Sendable {
    public enum JointName: Sendable {
        case wrist, thumbKnuckle, thumbIntermediateBase, thumbIntermediateTip, thumbTip
        case indexFingerMetacarpal, indexFingerKnuckle, indexFingerIntermediateBase, indexFingerIntermediateTip, indexFingerTip
        case middleFingerMetacarpal, middleFingerKnuckle, middleFingerIntermediateBase, middleFingerIntermediateTip, middleFingerTip
        case ringFingerMetacarpal, ringFingerKnuckle, ringFingerIntermediateBase, ringFingerIntermediateTip, ringFingerTip
        case littleFingerMetacarpal, littleFingerKnuckle, littleFingerIntermediateBase, littleFingerIntermediateTip, littleFingerTip
    }

    public struct Joint: Sendable { public let anchorFromJointTransform: simd_float4x4 }

    public func joint(_ name: JointName) -> Joint { fatalError() }
}

public struct HandAnchor: Sendable {
    public let isTracked: Bool
    public let handSkeleton: HandSkeleton?
    public let originFromAnchorTransform: simd_float4x4
}

public final class HandTrackingProvider: DataProvider {
    public init() {}
    public func handAnchors(at: TimeInterval) -> (leftHand: HandAnchor?, rightHand: HandAnchor?) { (nil, nil) }
}

public struct EnvironmentProbeAnchor: @unchecked Sendable {
    public let environmentTexture: (any MTLTexture)?
    public let cameraScaleReference: Float
    public let originFromAnchorTransform: simd_float4x4
}

public struct AnchorUpdate<Anchor: Sendable>: Sendable {
    public enum Event: Sendable { case added, updated, removed }

    public let anchor: Anchor
    public let event: Event
}

public final class EnvironmentLightEstimationProvider: DataProvider {
    public init() {}
    public var anchorUpdates: AsyncStream<AnchorUpdate<EnvironmentProbeAnchor>> { fatalError() }
}

// iOS

public protocol ARSessionDelegate: NSObjectProtocol {
    func session(_ session: ARSession, didFailWithError error: any Error)
}

public class ARWorldTrackingConfiguration {
    public class var isSupported: Bool { true }
    public init() {}
}

public class ARSession {
    public weak var delegate: (any ARSessionDelegate)?
    public var currentFrame: ARFrame? { nil }

    public init() {}
    public func run(_ configuration: ARWorldTrackingConfiguration) {}
    public func pause() {}
}

public class ARFrame {
    public var timestamp: TimeInterval { 0 }
    public var camera: ARCamera { fatalError() }
    public var capturedImage: CVPixelBuffer { fatalError() }
    public var lightEstimate: ARLightEstimate? { nil }
}

public class ARCamera {
    public enum TrackingState { case notAvailable, limited(Int), normal }

    public var transform: simd_float4x4 { fatalError() }
    public var intrinsics: simd_float3x3 { fatalError() }
    public var trackingState: TrackingState { .normal }
}

public class ARLightEstimate {
    public var ambientIntensity: CGFloat { 0 }
    public var ambientColorTemperature: CGFloat { 0 }
}
