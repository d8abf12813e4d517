<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    package="{id}" android:versionCode="{version_code}" android:versionName="{version}" android:installLocation="auto">
  <uses-sdk android:minSdkVersion="{min_sdk}" android:targetSdkVersion="34" />
  <uses-feature android:name="android.hardware.vr.headtracking" android:required="false" android:version="1" />
  <!-- Vulkan 1.1 -->
  <uses-feature android:name="android.hardware.vulkan.version" android:required="true" android:version="0x00401000" />

  <!-- Without these the loader cannot see the runtime. -->
  <uses-permission android:name="org.khronos.openxr.permission.OPENXR" />
  <uses-permission android:name="org.khronos.openxr.permission.OPENXR_SYSTEM" />
  <queries>
    <provider android:authorities="org.khronos.openxr.runtime_broker;org.khronos.openxr.system_runtime_broker" />
    <intent><action android:name="org.khronos.openxr.OpenXRRuntimeService" /></intent>
    <intent><action android:name="org.khronos.openxr.OpenXRApiLayerService" /></intent>
  </queries>

  <!-- Quest -->
  <uses-feature android:name="oculus.software.handtracking" android:required="false" />
  <uses-feature android:name="oculus.software.eye_tracking" android:required="false" />
  <uses-feature android:name="com.oculus.feature.PASSTHROUGH" android:required="false" />
  <uses-permission android:name="com.oculus.permission.HAND_TRACKING" />
  <uses-permission android:name="com.oculus.permission.EYE_TRACKING" />
  <uses-permission android:name="com.oculus.permission.USE_ANCHOR_API" />

  <!-- Pico -->
  <uses-permission android:name="com.picovr.permission.EYE_TRACKING" />

  <!-- Android XR -->
  <uses-feature android:name="android.software.xr.api.openxr" android:required="false" />
  <uses-permission android:name="android.permission.HAND_TRACKING" />
  <uses-permission android:name="android.permission.EYE_TRACKING_FINE" />
  <!-- XR_ANDROID_trackables, which gives anchors, needs it listed. -->
  <uses-permission android:name="android.permission.SCENE_UNDERSTANDING_COARSE" />

{permissions}
  <application android:label="{label}" android:hasCode="false" android:extractNativeLibs="false" android:allowBackup="false">
    <meta-data android:name="com.oculus.supportedDevices" android:value="quest2|questpro|quest3|quest3s" />
    <meta-data android:name="pvr.app.type" android:value="vr" />
    <meta-data android:name="handtracking" android:value="1" />
    <meta-data android:name="picovr.software.eye_tracking" android:value="1" />
    <uses-native-library android:name="libopenxr.google.so" android:required="false" />

    <!-- A change of configuration that is not listed restarts the activity, and the session with it. -->
    <activity android:name="android.app.NativeActivity" android:exported="true" android:launchMode="singleTask"
        android:screenOrientation="landscape" android:theme="@android:style/Theme.Black.NoTitleBar.Fullscreen"
        android:configChanges="density|keyboard|keyboardHidden|navigation|orientation|screenLayout|screenSize|smallestScreenSize|uiMode">
      <meta-data android:name="android.app.lib_name" android:value="{library}" />
      <meta-data android:name="com.oculus.vr.focusaware" android:value="true" />
      <property android:name="android.window.PROPERTY_XR_ACTIVITY_START_MODE"
          android:value="XR_ACTIVITY_START_MODE_FULL_SPACE_UNMANAGED" />
      <intent-filter>
        <action android:name="android.intent.action.MAIN" />
        <category android:name="android.intent.category.LAUNCHER" />
        <category android:name="org.khronos.openxr.intent.category.IMMERSIVE_HMD" />
        <category android:name="com.oculus.intent.category.VR" />
      </intent-filter>
    </activity>
  </application>
</manifest>
