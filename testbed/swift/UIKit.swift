import Foundation

public enum UIInterfaceOrientation: Sendable { case unknown, portrait, portraitUpsideDown, landscapeLeft, landscapeRight }

@MainActor public class UIScene: NSObject {}

@MainActor public class UIWindowScene: UIScene {
    public var interfaceOrientation: UIInterfaceOrientation { .unknown }
}

@MainActor public class UIApplication {
    public static var shared: UIApplication { fatalError() }
    public var connectedScenes: Set<UIScene> { [] }
}
