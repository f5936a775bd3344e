//! `manifest`, `install`, `info` and `run`.

use super::*;
use std::os::unix::process::ExitStatusExt;

#[test]
fn the_driver_is_unpacked_repaired_and_loads() {
    let folder = Folder::new();
    let manifest = output_of(&mut folder.tilepipe(&["manifest"]));
    assert!(std::fs::read_to_string(manifest.trim_end()).unwrap().contains("\"./libvulkan_tilepipe.so\""));
    std::fs::write(Path::new(manifest.trim_end()).with_file_name("libvulkan_tilepipe.so"), "cut").unwrap();
    let info = info_without_loader(&folder).env("TILEPIPE_THREADS", "3").output().unwrap();
    let [info, errors] = [info.stdout, info.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(info.contains("threads   3\n") && info.contains(&manifest), "{info}");
    assert!(!errors.contains("the driver does not load"), "{errors}");
}

/// `info`, which finds an empty file before any real loader.
fn info_without_loader(folder: &Folder) -> Command {
    std::fs::write(folder.path().join("libvulkan.so.1"), "").unwrap();
    let mut command = folder.tilepipe(&["info"]);
    command.env("LD_LIBRARY_PATH", folder.path());
    command
}

#[test]
fn info_fails_without_the_loader() {
    assert_fails(&mut info_without_loader(&Folder::new()), 1, "install libvulkan1");
}

#[test]
#[ignore = "needs libvulkan1"]
fn info_names_the_loader() {
    assert!(output_of(&mut Folder::new().tilepipe(&["info"])).ends_with("loader    libvulkan.so.1\n"));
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

#[test]
fn a_finding_fails_a_program_that_succeeds() {
    let folder = Folder::new();
    let checked = |script| folder.tilepipe(&["run", "--check", "sh", "-c", script]);
    assert_fails(&mut checked("echo bad >> \"$TILEPIPE_CHECK_LOG\""), 1, "found 1 bad access");
    assert_fails(&mut checked("kill -TERM $$"), 143, "");
}

#[test]
fn a_check_passes_only_if_the_program_has_used_tilepipe() {
    let folder = Folder::new();
    let demo = [TILEPIPE, "demo", "raymarch", "--out", "a.png", "--size", "8x8"];
    assert_eq!(folder.tilepipe(&["run", "--check"]).args(demo).status().unwrap().code(), Some(0));
    assert_fails(&mut folder.tilepipe(&["run", "--check", "true"]), 1, "nothing was checked");
}

#[test]
fn a_trace_has_the_phases_of_each_thread_and_the_costs_are_listed() {
    let folder = Folder::new();
    let demo = [TILEPIPE, "demo", "raymarch", "--out", "a.png", "--size", "384x384", "--frames", "8", "--threads", "2"];
    assert_fails(folder.tilepipe(&["run", "--trace", "trace.json"]).args(demo), 0, "%  pipeline 1");
    let trace = std::fs::read(folder.path().join("trace.json")).unwrap();
    let events: Vec<serde_json::Value> = serde_json::from_slice(&trace).unwrap();
    let threads = |phase| {
        events
            .iter()
            .filter(|event| event["cat"] == phase)
            .map(|event| event["tid"].as_u64())
            .collect::<std::collections::HashSet<_>>()
            .len()
    };
    assert!(["pass", "compile", "binning"].map(threads).iter().all(|&count| count > 0) && threads("tiles") == 2);
    assert_fails(&mut folder.tilepipe(&["run", "--trace", "no/such/folder.json", "true"]), 1, "cannot write a trace");
}

#[test]
fn a_driver_to_ship_is_unpacked_where_it_is_asked_for() {
    let folder = Folder::new();
    assert_eq!(output_of(&mut folder.tilepipe(&["manifest", "--into", "app/gpu"])), "app/gpu/tilepipe_icd.json\n");
    let [library, plain] = ["app/gpu/libvulkan_tilepipe.so", "plain"].map(|name| folder.path().join(name));
    assert!(std::fs::read(&library).unwrap().starts_with(b"\x7fELF"));
    std::fs::write(&plain, "").unwrap();
    assert_eq!(library.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
}

#[test]
#[ignore = "needs libvulkan1 and vulkan-tools"]
fn an_installed_driver_is_found_with_no_variable_until_it_is_uninstalled() {
    let folder = Folder::new();
    let tilepipe = |verb| output_of(folder.tilepipe(&[verb]).env("XDG_DATA_HOME", folder.path()));
    let is_found = || {
        let mut info = Command::new("vulkaninfo");
        info.arg("--summary").env("XDG_DATA_HOME", folder.path()).env("XDG_DATA_DIRS", folder.path().join("none"));
        String::from_utf8_lossy(&info.env_remove("DISPLAY").output().unwrap().stdout).contains("= tilepipe")
    };
    for _ in 0..2 {
        assert!(tilepipe("install").starts_with("registered") && is_found());
    }
    assert_eq!(tilepipe("uninstall"), "removed the driver\n");
    assert!(!is_found() && !folder.path().join("tilepipe").exists());
    assert_eq!(tilepipe("uninstall"), "the driver was not installed\n");
}

#[test]
#[ignore = "needs glmark2-x11, libgl1-mesa-dri and xvfb"]
fn opengl_runs_on_zink() {
    let program = ["xvfb-run", "--auto-servernum", "glmark2", "--validate", "--benchmark", "build"];
    let report = output_of(Folder::new().tilepipe(&["run", "--gl", "--"]).args(program));
    assert!(report.contains("zink (tilepipe") && report.contains("Validation: Success"), "{report}");
}

#[test]
#[ignore = "needs libvulkan1 and Python"]
fn an_extension_that_the_loader_refuses_is_named() {
    let script = "
from ctypes import *
class Info(Structure):
    _fields_ = [('type', c_int), ('unused', c_void_p * 5), ('count', c_uint), ('names', POINTER(c_char_p))]
info = Info(type=1, count=1, names=(c_char_p * 1)(b'VK_KHR_android_surface'))
exit(-CDLL('libvulkan.so.1').vkCreateInstance(byref(info), None, byref(c_void_p())))";
    assert_fails(&mut Folder::new().tilepipe(&["run", "python3", "-c", script]), 7, "VK_KHR_android_surface");
}
