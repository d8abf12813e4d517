// The immersive space that a Steadyframe app runs in. It is type-checked only against stand-ins for Apple's modules.

import CompositorServices
import Foundation
import SwiftUI

/// The only layout that the host can draw into: one texture with a slice for each eye.
nonisolated struct SteadyframeConfiguration: CompositorLayerConfiguration {
    var foveation = true
    var extendedRange = false

    func makeConfiguration(capabilities: LayerRenderer.Capabilities, configuration: inout LayerRenderer.Configuration) {
        let isFoveated = foveation && capabilities.supportsFoveation
        configuration.isFoveationEnabled = isFoveated
        // Xcode's simulator has one eye, so its dedicated texture is the same thing.
        let layouts = capabilities.supportedLayouts(options: isFoveated ? [.foveationEnabled] : [])
        configuration.layout = layouts.contains(.layered) ? .layered : .dedicated
        configuration.colorFormat = extendedRange ? .rgba16Float : .bgra8Unorm_srgb
        configuration.depthFormat = .depth32Float
        // Far, then Rust's `View::NEAR`. The far plane is at infinity, which not every release of visionOS accepts.
        configuration.defaultDepthRange = SIMD2(.greatestFiniteMagnitude, 0.1)
    }
}

/// Carries the layer to the loop's thread, which alone uses it from then on.
nonisolated private struct HandedOver: @unchecked Sendable {
    let layer: LayerRenderer
}

/// Runs the Rust app on a thread of its own each time the space with this `id` opens.
struct SteadyframeSpace: Scene {
    let id: String
    /// Show the room behind the picture.
    var passthrough = false
    /// Track the hands' joints. It needs NSHandsTrackingUsageDescription. Pinches come without it.
    var hands = false
    /// Estimate the room's light. It needs NSWorldSensingUsageDescription.
    var roomLight = false
    /// Spend the drawable's texels where the wearer looks. Without it, the centre is under half as sharp.
    var foveation = true
    /// Half floats in place of 8 bits: less banding, and twice the memory traffic.
    var extendedRange = false
    /// Hears that the Rust app has returned, and its error if it had one. Dismiss the space here.
    var onEnd: @MainActor @Sendable (String?) -> Void

    /// A Rust program's main thread has this much on Linux and macOS. A Thread's own 512 KB is too little for compiling shaders.
    private static let stackSize = 8 << 20

    var body: some Scene {
        ImmersiveSpace(id: id) {
            let configuration = SteadyframeConfiguration(foveation: foveation, extendedRange: extendedRange)
            CompositorLayer(configuration: configuration) { @MainActor layer in run(on: layer) }
        }
        .immersionStyle(selection: .constant(style), in: .mixed, .full)
    }

    private var style: any ImmersionStyle {
        if passthrough { return .mixed }
        return .full
    }

    @MainActor private func run(on layer: LayerRenderer) {
        let session = SteadyframeSession(hands: hands, roomLight: roomLight)
        layer.onSpatialEvent = { [weak session] events in session?.hear(events) }
        let sensing = Task { await session.sense() }
        let handedOver = HandedOver(layer: layer)
        let thread = Thread { @Sendable [passthrough, onEnd] in
            withExtendedLifetime((handedOver, session)) {
                let layer = Unmanaged.passUnretained(handedOver.layer).toOpaque()
                steadyframe_main(layer, Unmanaged.passUnretained(session).toOpaque(), passthrough)
            }
            sensing.cancel()
            session.stop()
            Task { @MainActor in onEnd(session.failure) }
        }
        thread.name = "Steadyframe"
        thread.qualityOfService = .userInteractive
        thread.stackSize = Self.stackSize
        thread.start()
    }
}
