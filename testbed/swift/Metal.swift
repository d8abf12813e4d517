public protocol MTLTexture: AnyObject {}

public enum MTLPixelFormat: Sendable { case bgra8Unorm_srgb, rgba16Float, depth32Float }
