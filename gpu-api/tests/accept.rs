//! `TILEPIPE_ACCEPT`. It is the only test of its process, since it changes the environment.

use gpu_api::{Device, ImageDesc, Result, vk};

#[test]
fn the_variable_makes_an_image_the_golden_one() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let golden = folder.path().join("new/a.png");
    let check = |accept: &str, code: u8| {
        // SAFETY: the device of the last call is gone, so no other thread reads the environment.
        unsafe { std::env::set_var("TILEPIPE_ACCEPT", accept) };
        let image = Device::new()?.create_image(&ImageDesc::new_2d(vk::Format::R8_UNORM, 1, 1))?;
        image.write(&[code]).and_then(|()| image.check_golden(&golden))
    };
    for code in [1, 2] {
        assert!(check("0", code).is_err());
        check("1", code)?;
        check("0", code)?;
    }
    assert_eq!(check("yes", 2).unwrap_err().to_string(), "TILEPIPE_ACCEPT is \"yes\"; it may be 0 or 1");
    Ok(())
}
