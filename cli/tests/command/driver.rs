//! `manifest`, `info` and `run`.

use super::*;
use std::os::unix::process::ExitStatusExt;

#[test]
fn the_driver_is_unpacked_repaired_and_loads() {
    let folder = Folder::new();
    let manifest = output_of(&mut folder.tilepipe(&["manifest"]));
    assert!(std::fs::read_to_string(manifest.trim_end()).unwrap().contains("\"./libvulkan_tilepipe.so\""));
    std::fs::write(Path::new(manifest.trim_end()).with_file_name("libvulkan_tilepipe.so"), "cut").unwrap();
    let info = output_of(folder.tilepipe(&["info"]).env("TILEPIPE_THREADS", "3"));
    assert!(info.contains("threads   3\n") && info.contains(&manifest), "{info}");
}

#[test]
fn arguments_status_and_signals_pass_through() {
    let folder = Folder::new();
    let manifest = output_of(&mut folder.tilepipe(&["manifest"]));
    assert_eq!(output_of(&mut folder.tilepipe(&["run", "--", "printenv", "VK_DRIVER_FILES"])), manifest);
    let echoed = output_of(&mut folder.tilepipe(&["run", "printf", "%s|", "--help", "$a b", "", "--"]));
    assert_eq!(echoed, "--help|$a b||--|");
    let status = |script| folder.tilepipe(&["run", "--", "sh", "-c", script]).status().unwrap();
    assert_eq!((status("exit 42").code(), status("kill -TERM $$").signal()), (Some(42), Some(15)));
    assert_fails(&mut folder.tilepipe(&["run", "--", "./absent"]), 127, "cannot run \"./absent\"");
}

#[test]
fn an_unusable_cache_is_named() {
    assert_fails(Folder::new().tilepipe(&["manifest"]).env("XDG_CACHE_HOME", TILEPIPE), 1, "XDG_CACHE_HOME");
}

#[test]
#[ignore = "needs libvulkan1 and vulkan-tools"]
fn the_loader_finds_tilepipe_alone() {
    let summary = output_of(&mut Folder::new().tilepipe(&["run", "--", "vulkaninfo", "--summary"]));
    let devices: Vec<_> = summary.lines().filter(|line| line.contains("deviceName")).collect();
    assert!(matches!(devices[..], [only] if only.contains("tilepipe")), "{summary}");
}
