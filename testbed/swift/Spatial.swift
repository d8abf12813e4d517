@_exported import simd

public struct Point3D: Sendable { public var vector: SIMD3<Double> }
public struct Vector3D: Sendable { public var vector: SIMD3<Double> }
public struct Rotation3D: Sendable {}

public struct Ray3D: Sendable {
    public var origin: Point3D
    public var direction: Vector3D
}

public struct Pose3D: Sendable {
    public var position: Point3D
    public var rotation: Rotation3D
}

extension SIMD3<Float> { public init(_ point: Point3D) { fatalError() } }
extension simd_quatf { public init(_ rotation: Rotation3D) { fatalError() } }
