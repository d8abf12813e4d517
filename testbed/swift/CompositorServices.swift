import ARKit
import Metal
import SwiftUI
import simd

public class LayerRenderer {
    public enum Layout { case dedicated, shared, layered }

    public struct Capabilities {
        public struct SupportedLayoutsOptions: OptionSet, Sendable {
            public static let foveationEnabled = Self(rawValue: 1)
            public let rawValue: UInt32

            public init(rawValue: UInt32) { self.rawValue = rawValue }
        }

        public let supportsFoveation: Bool

        public func supportedLayouts(options: SupportedLayoutsOptions) -> [Layout] { [] }
    }

    public struct Configuration {
        public var isFoveationEnabled: Bool
        public var layout: Layout
        public var colorFormat: MTLPixelFormat
        public var depthFormat: MTLPixelFormat
        public var defaultDepthRange: SIMD2<Float>
    }

    public struct Drawable {
        public struct View { public let transform: simd_float4x4 }

        public var views: [View] { [] }
        public var deviceAnchor: DeviceAnchor? { get { nil } nonmutating set {} }

        public func computeProjection(convention: AxisDirectionConvention, viewIndex: Int) -> simd_float4x4 { fatalError() }
    }

    public var onSpatialEvent: @MainActor (SpatialEventCollection) -> Void = { _ in }
}

public enum AxisDirectionConvention { case rightUpBack }

public protocol CompositorLayerConfiguration {
    func makeConfiguration(capabilities: LayerRenderer.Capabilities, configuration: inout LayerRenderer.Configuration)
}

public struct CompositorLayer: ImmersiveSpaceContent {
    public init(configuration: any CompositorLayerConfiguration, renderer: @escaping @MainActor (LayerRenderer) -> Void) {}
}
