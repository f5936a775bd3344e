//! `manifest`, `info` and `run` on Windows.

use super::*;

#[test]
fn the_driver_is_unpacked_and_loads() {
    let folder = Folder::new();
    let manifest = output_of(&mut folder.tilepipe(&["manifest"]));
    let text: serde_json::Value = serde_json::from_slice(&std::fs::read(manifest.trim_end()).unwrap()).unwrap();
    assert_eq!(text["ICD"]["library_path"], r".\vulkan_tilepipe.dll");
    let info = folder.tilepipe(&["info"]).output().unwrap();
    let [info, errors] = [info.stdout, info.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(info.contains("back end  JIT\n") && info.contains(&manifest), "{info}");
    assert!(!errors.contains("the driver does not load"), "{errors}");
}

#[test]
fn the_status_passes_through() {
    let folder = Folder::new();
    assert_eq!(folder.tilepipe(&["run", "--", "cmd", "/c", "exit 300"]).status().unwrap().code(), Some(300));
    assert_fails(&mut folder.tilepipe(&["run", "--check", "cmd", "/c", "exit 256"]), 255, "nothing was checked");
    assert_fails(&mut folder.tilepipe(&["run", "--", "./absent"]), 127, "cannot run \"./absent\"");
}

#[test]
#[ignore = "changes the machine's registry"]
fn installing_registers_the_manifest() {
    let folder = Folder::new();
    let tilepipe = |verb| output_of(folder.tilepipe(&[verb]).env("XDG_DATA_HOME", folder.path()));
    let is_registered = || {
        let listed = Command::new("reg").args(["query", r"HKLM\SOFTWARE\Khronos\Vulkan\Drivers"]).output().unwrap();
        String::from_utf8_lossy(&listed.stdout).contains(r"tilepipe\x86_64\tilepipe_icd.json")
    };
    assert!(tilepipe("install").starts_with("registered") && is_registered());
    assert_eq!(tilepipe("uninstall"), "removed the driver\n");
    assert!(!is_registered());
}
