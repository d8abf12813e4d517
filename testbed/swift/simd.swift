public typealias simd_float3 = SIMD3<Float>

public struct simd_quatf: Sendable {}

public struct simd_float3x3: Sendable {
    public subscript(column: Int) -> SIMD3<Float> { fatalError() }
}

public struct simd_float4x4: Sendable {
    public var columns: (SIMD4<Float>, SIMD4<Float>, SIMD4<Float>, SIMD4<Float>)

    public init(_ rotation: simd_quatf) { fatalError() }
    public subscript(column: Int) -> SIMD4<Float> { fatalError() }
    public static func * (matrix: Self, vector: SIMD4<Float>) -> SIMD4<Float> { fatalError() }
}
