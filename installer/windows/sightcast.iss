; Inno Setup 6.3 or later. installer/bundle.py defines Version, Bundle and Icon.
; Clinics are in %LOCALAPPDATA%\sightcast, which neither Setup nor the uninstaller touches.

[Setup]
AppId=Sightcast
AppName=Sightcast
AppVersion={#Version}
AppPublisher=The Sightcast authors
PrivilegesRequired=lowest
DefaultDirName={autopf}\Sightcast
DisableDirPage=yes
DisableProgramGroupPage=yes
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
; Windows 10 1809, the oldest that Qt 6 supports.
MinVersion=10.0.17763
CloseApplications=yes
RestartApplications=no
LicenseFile={#Bundle}\LICENSE.txt
SetupIconFile={#Icon}
UninstallDisplayIcon={app}\sightcastw.exe
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An earlier version's libraries and migrations must not mix with this one's.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Bundle}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Sightcast"; Filename: "{app}\sightcastw.exe"; Parameters: "--from-menu"; WorkingDir: "{userdocs}"
Name: "{autoprograms}\Sightcast demo"; Filename: "{app}\sightcastw.exe"; Parameters: "--from-menu demo"; WorkingDir: "{userdocs}"
Name: "{autoprograms}\Sightcast command line"; Filename: "{cmd}"; Parameters: "/k path {app};%PATH%"; WorkingDir: "{userdocs}"

[Run]
Filename: "{app}\sightcastw.exe"; Parameters: "--from-menu demo"; Description: "Open the demo clinic"; Flags: postinstall nowait skipifsilent
