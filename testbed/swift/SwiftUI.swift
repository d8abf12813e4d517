import Observation
import Spatial

@MainActor @preconcurrency public protocol View {}
@MainActor @preconcurrency public protocol Scene {}
@MainActor @preconcurrency public protocol ImmersiveSpaceContent {}

@MainActor @preconcurrency public protocol App {
    associatedtype Body: Scene
    @Builder var body: Body { get }
    init()
}

extension App { public static func main() {} }

/// Stands for every view and scene.
public struct Content: View, Scene {}

@resultBuilder public struct Builder {
    @MainActor public static func buildBlock(_: Any...) -> Content { Content() }
    @MainActor public static func buildOptional(_: Content?) -> Content { Content() }
}

public struct Binding<Value> {
    public var wrappedValue: Value
    public static func constant(_ value: Value) -> Self { Self(wrappedValue: value) }
}

@propertyWrapper public struct State<Value> {
    public var wrappedValue: Value
    public init(wrappedValue: Value) { self.wrappedValue = wrappedValue }
}

@dynamicMemberLookup @propertyWrapper public struct Bindable<Value: AnyObject & Observable> {
    public var wrappedValue: Value
    public var projectedValue: Self { self }

    public init(wrappedValue: Value) { self.wrappedValue = wrappedValue }
    public subscript<Member>(dynamicMember path: ReferenceWritableKeyPath<Value, Member>) -> Binding<Member> { fatalError() }
}

@MainActor public struct OpenImmersiveSpaceAction: Sendable {
    public enum Result: Sendable { case opened, userCancelled, error }

    public func callAsFunction(id: String) async -> Result { .opened }
}

@MainActor public struct DismissImmersiveSpaceAction: Sendable { public func callAsFunction() async {} }

public struct EnvironmentValues {
    public let openImmersiveSpace: OpenImmersiveSpaceAction
    public let dismissImmersiveSpace: DismissImmersiveSpaceAction
}

@propertyWrapper public struct Environment<Value> {
    public var wrappedValue: Value { fatalError() }
    public init(_ path: KeyPath<EnvironmentValues, Value>) {}
}

public enum ToggleStyle { case button }

public struct Text: View { public init(_ text: String) {} }
public struct Toggle: View { public init(_ title: String, isOn: Binding<Bool>) {} }
public struct VStack: View { public init(spacing: Double, @Builder content: () -> Content) {} }

extension View {
    public func padding() -> Content { Content() }
    public func disabled(_ isDisabled: Bool) -> Content { Content() }
    public func toggleStyle(_ style: ToggleStyle) -> Content { Content() }
    public func onChange<Value: Equatable>(of: Value, _ action: @escaping (Value, Value) -> Void) -> Content { Content() }
}

public protocol ImmersionStyle {}
public struct MixedImmersionStyle: ImmersionStyle {}
public struct FullImmersionStyle: ImmersionStyle {}

extension ImmersionStyle where Self == MixedImmersionStyle { public static var mixed: Self { Self() } }
extension ImmersionStyle where Self == FullImmersionStyle { public static var full: Self { Self() } }

public struct WindowGroup: Scene { public init(@Builder content: () -> Content) {} }
public struct ImmersiveSpace: Scene { public init(id: String, @Builder content: @escaping () -> Content) {} }

extension Scene {
    public func defaultSize(width: Double, height: Double) -> Content { Content() }
    public func immersionStyle(selection: Binding<any ImmersionStyle>, in: any ImmersionStyle...) -> Content { Content() }
}

public enum Chirality: Sendable { case left, right }

public struct SpatialEventCollection: Sequence {
    public struct Event {
        public enum Kind { case touch, directPinch, indirectPinch, pointer }
        public enum Phase { case active, ended, cancelled }
        public struct ID: Hashable {}
        public struct InputDevicePose { public let pose3D: Pose3D }

        public let id: ID
        public let kind: Kind
        public let phase: Phase
        public let chirality: Chirality?
        public let selectionRay: Ray3D?
        public let inputDevicePose: InputDevicePose?
    }

    public func makeIterator() -> Array<Event>.Iterator { fatalError() }
}
