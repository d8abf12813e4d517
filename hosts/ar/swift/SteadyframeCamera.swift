// ARKit's camera as plain floats and bytes. It decides nothing, and `src/arkit.rs` declares the same functions.
// It is type-checked only against stand-ins for Apple's modules. Rust calls it on the main thread.

import ARKit
import CoreVideo
import Foundation
import UIKit
import simd

nonisolated private final class Camera: NSObject, ARSessionDelegate {
    let session = ARSession()
    var held: ARFrame?
    var lastTime = -TimeInterval.infinity
    var failure: String?

    // With no delegate queue, this runs on the main thread too.
    func session(_ session: ARSession, didFailWithError error: any Error) {
        failure = error.localizedDescription
    }
}

nonisolated private func camera(_ pointer: UnsafeRawPointer) -> Camera {
    Unmanaged<Camera>.fromOpaque(pointer).takeUnretainedValue()
}

/// The sensor is upright in `landscapeRight`.
@MainActor private func quarterTurns() -> Float {
    switch UIApplication.shared.connectedScenes.lazy.compactMap({ $0 as? UIWindowScene }).first?.interfaceOrientation {
    case .portrait: 1
    case .landscapeLeft: 2
    case .portraitUpsideDown: 3
    default: 0
    }
}

@_cdecl("steadyframe_camera_start")
nonisolated public func steadyframeCameraStart() -> UnsafeMutableRawPointer? {
    guard ARWorldTrackingConfiguration.isSupported else { return nil }
    let camera = Camera()
    camera.session.delegate = camera
    camera.session.run(ARWorldTrackingConfiguration())
    return Unmanaged.passRetained(camera).toOpaque()
}

@_cdecl("steadyframe_camera_stop")
nonisolated public func steadyframeCameraStop(_ pointer: UnsafeRawPointer) {
    Unmanaged<Camera>.fromOpaque(pointer).takeRetainedValue().session.pause()
}

@_cdecl("steadyframe_camera_failure")
nonisolated public func steadyframeCameraFailure(
    _ pointer: UnsafeRawPointer, _ text: UnsafeMutablePointer<UInt8>, _ capacity: Int
) -> Bool {
    guard let failure = camera(pointer).failure else { return false }
    for (index, byte) in (Array(failure.utf8.prefix(capacity - 1)) + [0]).enumerated() { text[index] = byte }
    return true
}

@_cdecl("steadyframe_camera_next")
nonisolated public func steadyframeCameraNext(_ pointer: UnsafeRawPointer, _ facts: UnsafeMutablePointer<Float>) -> Bool {
    let source = camera(pointer)
    guard let frame = source.session.currentFrame, frame.timestamp > source.lastTime else { return false }
    (source.held, source.lastTime) = (frame, frame.timestamp)
    let (place, lens, image) = (frame.camera.transform, frame.camera.intrinsics, frame.capturedImage)
    var isTracked: Float = 1
    if case .notAvailable = frame.camera.trackingState { isTracked = 0 }
    let turns = MainActor.assumeIsolated { quarterTurns() }
    var values: [Float] = (0..<16).map { place[$0 / 4][$0 % 4] }
    values += [Float(CVPixelBufferGetWidth(image)), Float(CVPixelBufferGetHeight(image))]
    values += [lens[0][0], lens[1][1], lens[2][0], lens[2][1], turns, isTracked]
    values += [Float(frame.lightEstimate?.ambientIntensity ?? -1), Float(frame.lightEstimate?.ambientColorTemperature ?? 0)]
    facts.update(from: values, count: values.count)
    return true
}

@_cdecl("steadyframe_camera_copy")
nonisolated public func steadyframeCameraCopy(
    _ pointer: UnsafeRawPointer, _ luma: UnsafeMutableRawPointer, _ chroma: UnsafeMutableRawPointer
) {
    // ARKit has few buffers, and stalls if an app keeps them.
    guard let image = camera(pointer).held.take()?.capturedImage else { return }
    CVPixelBufferLockBaseAddress(image, .readOnly)
    defer { CVPixelBufferUnlockBaseAddress(image, .readOnly) }
    let (width, height) = (CVPixelBufferGetWidth(image), CVPixelBufferGetHeight(image))
    for (plane, destination, rows) in [(0, luma, height), (1, chroma, height / 2)] {
        guard let start = CVPixelBufferGetBaseAddressOfPlane(image, plane) else { continue }
        let stride = CVPixelBufferGetBytesPerRowOfPlane(image, plane)
        for row in 0..<rows { (destination + row * width).copyMemory(from: start + row * stride, byteCount: width) }
    }
}
