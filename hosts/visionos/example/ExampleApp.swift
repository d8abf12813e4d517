// A window with one button, and the space that the Rust example or the viewer runs in.
// It is type-checked only against stand-ins for Apple's modules.

import Observation
import SwiftUI

@Observable @MainActor final class Run {
    var isOpen = false
    /// From the opening until the Rust app has returned. A new space must wait for that, or the old one's end would close it.
    var isRunning = false
    var failure: String?
}

@main struct ExampleApp: App {
    @State private var run = Run()

    var body: some Scene {
        WindowGroup { Launcher(run: run) }
            .defaultSize(width: 420, height: 220)
        SteadyframeSpace(id: "steadyframe", passthrough: true, hands: true, roomLight: true) { failure in
            run.failure = failure
            (run.isOpen, run.isRunning) = (false, false)
        }
    }
}

struct Launcher: View {
    @Bindable var run: Run
    @Environment(\.openImmersiveSpace) private var openSpace
    @Environment(\.dismissImmersiveSpace) private var dismissSpace

    var body: some View {
        VStack(spacing: 20) {
            Toggle("Show the dartboard", isOn: $run.isOpen)
                .toggleStyle(.button)
                .disabled(run.isRunning && !run.isOpen)
            if let failure = run.failure { Text(failure) }
        }
        .padding()
        .onChange(of: run.isOpen) { _, isOpen in
            Task {
                guard isOpen else { return await dismissSpace() }
                (run.failure, run.isRunning) = (nil, true)
                if case .opened = await openSpace(id: "steadyframe") { return }
                (run.isOpen, run.isRunning) = (false, false)
            }
        }
    }
}
