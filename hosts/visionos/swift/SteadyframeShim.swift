// What Rust cannot reach: vector types, ARKit and spatial events. It passes plain floats and decides nothing.
// `src/apple/shim.rs` declares the same functions. It is type-checked only against stand-ins for Apple's
// modules.
//
// All here is `nonisolated`: the loop's thread calls it, and a new Xcode project would tie it to the main actor.

import ARKit
import CompositorServices
import Foundation
import Metal
import Spatial
import SwiftUI
import os
import simd

/// One opening of the space. ARKit's providers cannot be run twice, so each opening has its own.
nonisolated final class SteadyframeSession: NSObject, @unchecked Sendable {
    /// The head has a session of its own, since it needs no permission and must not wait for the prompts.
    private let headSession = ARKitSession()
    private let promptedSession = ARKitSession()
    fileprivate let world = WorldTrackingProvider()
    fileprivate let hands: HandTrackingProvider?
    private let light: EnvironmentLightEstimationProvider?
    /// What other threads leave for the loop's.
    fileprivate let events = OSAllocatedUnfairLock(uncheckedState: [SpatialEventCollection.Event]())
    fileprivate let probe = OSAllocatedUnfairLock<EnvironmentProbeAnchor?>(uncheckedState: nil)
    private let firstFailure = OSAllocatedUnfairLock<String?>(uncheckedState: nil)

    init(hands: Bool, roomLight: Bool) {
        self.hands = hands && HandTrackingProvider.isSupported ? HandTrackingProvider() : nil
        light = roomLight && EnvironmentLightEstimationProvider.isSupported ? EnvironmentLightEstimationProvider() : nil
    }

    var failure: String? { firstFailure.withLockUnchecked { $0 } }

    /// Starts ARKit, and keeps the newest probe until it is cancelled.
    func sense() async {
        do {
            try await headSession.run([world])
        } catch {
            return fail("ARKit did not start: \(error)")
        }
        var providers: [any DataProvider] = []
        // A provider that the user has refused would fail the run for the other too.
        if let hands, await isAllowed(.handTracking) { providers.append(hands) }
        if let light, await isAllowed(.worldSensing) { providers.append(light) }
        if Task.isCancelled || providers.isEmpty { return }
        do {
            try await promptedSession.run(providers)
        } catch {
            return Logger().error("The app runs without hands and the room's light: \(error)")
        }
        guard let light else { return }
        for await update in light.anchorUpdates where update.event != .removed {
            if update.anchor.environmentTexture != nil { probe.withLockUnchecked { $0 = update.anchor } }
        }
    }

    func stop() {
        headSession.stop()
        promptedSession.stop()
    }

    func hear(_ collection: SpatialEventCollection) {
        events.withLockUnchecked { $0.append(contentsOf: collection.filter { $0.kind != .touch }) }
    }

    fileprivate func fail(_ message: String) {
        firstFailure.withLockUnchecked { $0 = $0 ?? message }
    }

    private func isAllowed(_ type: ARKitSession.AuthorizationType) async -> Bool {
        await promptedSession.requestAuthorization(for: [type])[type] == .allowed
    }
}

/// An anchor as an object, for Rust to hold.
nonisolated private final class Held<Value>: NSObject {
    let value: Value

    init(_ value: Value) { self.value = value }
}

/// The order of Rust's `Skeleton`.
nonisolated private let jointNames: [HandSkeleton.JointName] = [
    .wrist,
    .thumbKnuckle, .thumbIntermediateBase, .thumbIntermediateTip, .thumbTip,
    .indexFingerMetacarpal, .indexFingerKnuckle, .indexFingerIntermediateBase, .indexFingerIntermediateTip, .indexFingerTip,
    .middleFingerMetacarpal, .middleFingerKnuckle, .middleFingerIntermediateBase, .middleFingerIntermediateTip, .middleFingerTip,
    .ringFingerMetacarpal, .ringFingerKnuckle, .ringFingerIntermediateBase, .ringFingerIntermediateTip, .ringFingerTip,
    .littleFingerMetacarpal, .littleFingerKnuckle, .littleFingerIntermediateBase, .littleFingerIntermediateTip, .littleFingerTip,
]

public typealias Floats = UnsafeMutablePointer<Float>

nonisolated private func object<T: AnyObject>(_ pointer: UnsafeRawPointer) -> T {
    Unmanaged<T>.fromOpaque(pointer).takeUnretainedValue()
}

/// Swift's Drawable is C's `cp_drawable_t` under another name.
nonisolated private func drawable(_ pointer: OpaquePointer) -> LayerRenderer.Drawable {
    unsafeBitCast(pointer, to: LayerRenderer.Drawable.self)
}

nonisolated private func write(_ matrix: simd_float4x4, to floats: Floats) {
    for index in 0..<16 { floats[index] = matrix[index / 4][index % 4] }
}

@_cdecl("steadyframe_shim_eye")
nonisolated public func steadyframeEye(_ pointer: OpaquePointer, _ index: Int, _ place: Floats, _ projection: Floats) {
    write(drawable(pointer).views[index].transform, to: place)
    write(drawable(pointer).computeProjection(convention: .rightUpBack, viewIndex: index), to: projection)
}

@_cdecl("steadyframe_shim_set_anchor")
nonisolated public func steadyframeSetAnchor(_ pointer: OpaquePointer, _ anchor: UnsafeRawPointer?) {
    drawable(pointer).deviceAnchor = anchor.map { (object($0) as Held<DeviceAnchor>).value }
}

@_cdecl("steadyframe_shim_device_anchor")
nonisolated public func steadyframeDeviceAnchor(_ session: UnsafeRawPointer, _ time: Double, _ place: Floats) -> UnsafeMutableRawPointer? {
    let world = (object(session) as SteadyframeSession).world
    guard world.state == .running, let anchor = world.queryDeviceAnchor(atTimestamp: time) else { return nil }
    write(anchor.originFromAnchorTransform, to: place)
    return Unmanaged.passRetained(Held(anchor)).toOpaque()
}

@_cdecl("steadyframe_shim_skeletons")
nonisolated public func steadyframeSkeletons(_ session: UnsafeRawPointer, _ time: Double, _ positions: Floats) -> UInt32 {
    guard let hands = (object(session) as SteadyframeSession).hands, hands.state == .running else { return 0 }
    let (left, right) = hands.handAnchors(at: time)
    var tracked: UInt32 = 0
    for (side, anchor) in [left, right].enumerated() {
        guard let anchor, anchor.isTracked, let skeleton = anchor.handSkeleton else { continue }
        tracked |= 1 << UInt32(side)
        for (index, name) in jointNames.enumerated() {
            let position = anchor.originFromAnchorTransform * skeleton.joint(name).anchorFromJointTransform.columns.3
            for axis in 0..<3 { positions[(side * jointNames.count + index) * 3 + axis] = position[axis] }
        }
    }
    return tracked
}

@_cdecl("steadyframe_shim_next_pinch")
nonisolated public func steadyframeNextPinch(
    _ session: UnsafeRawPointer, _ id: UnsafeMutablePointer<UInt64>, _ gaze: Floats, _ hand: Floats
) -> UInt32 {
    let events = (object(session) as SteadyframeSession).events
    guard let event = events.withLockUnchecked({ $0.isEmpty ? nil : $0.removeFirst() }) else { return 0 }
    id.pointee = UInt64(truncatingIfNeeded: event.id.hashValue)
    if let ray = event.selectionRay {
        for axis in 0..<3 {
            gaze[axis] = Float(ray.origin.vector[axis])
            gaze[3 + axis] = Float(ray.direction.vector[axis])
        }
    }
    if let pose = event.inputDevicePose {
        var matrix = simd_float4x4(simd_quatf(pose.pose3D.rotation))
        matrix.columns.3 = SIMD4(simd_float3(pose.pose3D.position), 1)
        write(matrix, to: hand)
    }
    // From bit 0 up, as in Rust's `shim::pinch`.
    let bits: [Bool] = [
        true, event.phase == .active, event.chirality == .left, event.chirality == .right,
        event.selectionRay != nil, event.inputDevicePose != nil,
    ]
    return bits.reversed().reduce(UInt32(0)) { $0 << 1 | ($1 ? 1 : 0) }
}

@_cdecl("steadyframe_shim_take_probe")
nonisolated public func steadyframeTakeProbe(
    _ session: UnsafeRawPointer, _ place: Floats, _ cameraScale: Floats,
    _ anchor: UnsafeMutablePointer<UnsafeMutableRawPointer?>
) -> UnsafeMutableRawPointer? {
    let newest = (object(session) as SteadyframeSession).probe.withLockUnchecked { $0.take() }
    guard let newest, let cube = newest.environmentTexture else { return nil }
    write(newest.originFromAnchorTransform, to: place)
    cameraScale.pointee = newest.cameraScaleReference
    anchor.pointee = Unmanaged.passRetained(Held(newest)).toOpaque()
    return Unmanaged.passRetained(cube as AnyObject).toOpaque()
}

@_cdecl("steadyframe_shim_fail")
nonisolated public func steadyframeFail(_ session: UnsafeRawPointer, _ message: UnsafePointer<CChar>) {
    (object(session) as SteadyframeSession).fail(String(cString: message))
}

@_cdecl("steadyframe_shim_has_failed")
nonisolated public func steadyframeHasFailed(_ session: UnsafeRawPointer) -> Bool {
    (object(session) as SteadyframeSession).failure != nil
}
