//! Shaders written in Rust that call the device which runs them.

use super::*;
use gpu_api::pixel::{self, ConstantBuffer, Execution, Interface, Register};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// Only a deadlock takes this long.
const HANG: Duration = Duration::from_secs(60);

/// Calls a closure for each pixel.
struct Calling<F>(Interface, F);

impl<F> std::fmt::Debug for Calling<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Calling")
    }
}

impl<F: Fn() + Sync> PixelShader for Calling<F> {
    fn interface(&self) -> &Interface {
        &self.0
    }

    fn execute(&self, _: &[Register], _: &[ConstantBuffer], _: &mut dyn pixel::Sampler) -> Result<Execution> {
        self.1();
        Ok(Execution::new([[0; 4]]))
    }
}

/// Submits a draw over many tiles, onto an image whose pages go back to the system when it is freed.
fn draw(device: &Device, call: impl Fn() + Send + Sync + 'static) -> Result<()> {
    let shader = Shader::from_pixel_shader(Calling(Interface::new().color(0), call))?;
    let desc = GraphicsPipelineDesc::new(&module().vertex("cover")?).fragment(&shader);
    let pipeline = device.create_graphics_pipeline(&desc)?;
    let target = device.create_image(&ImageDesc::new_2d(RGBA8, 512, 256))?;
    run(device, |recorder| {
        recorder.render_pass(&onto(&target), |pass| {
            pass.bind_pipeline(&pipeline)?;
            paint(pass, [0.0; 4], 0.5)?;
            pass.draw(0..3, 0..1)
        })
    })
}

#[test]
fn a_shader_may_drop_the_last_device_on_any_of_its_threads() -> Result<()> {
    for (threads, dropper) in [(1, "tilepipe-queue"), (2, "tilepipe-1")] {
        let device = Device::with_desc(&DeviceDesc::new().threads(threads))?;
        let (give, given) = channel::<Device>();
        let (tell, told) = channel();
        let given = Mutex::new(Some(given));
        draw(&device, move || {
            if std::thread::current().name() != Some(dropper) {
                // The other thread holds on to its tile, so that some are left for the dropper.
                while given.lock().unwrap().is_some() {
                    std::thread::yield_now();
                }
                return;
            }
            let Some(given) = given.lock().unwrap().take() else { return };
            drop(given.recv().unwrap());
            tell.send("dropped").unwrap();
        })?;
        give.send(device).unwrap();
        assert_eq!(told.recv_timeout(HANG), Ok("dropped"), "on {dropper}");
        // The shader, and so its sender, goes with the device.
        assert_eq!(told.recv_timeout(HANG), Err(RecvTimeoutError::Disconnected), "on {dropper}");
    }
    Ok(())
}

#[test]
fn a_shader_cannot_wait_for_its_own_device() -> Result<()> {
    let device = Device::new()?;
    let (tell, told) = channel();
    let held = Mutex::new(Some((device.clone(), image(&device, RGBA8))));
    draw(&device, move || {
        let Some((device, image)) = held.lock().unwrap().take() else { return };
        let idle = device.create_buffer_from(&[7u32]).and_then(|buffer| buffer.read::<u32>());
        tell.send((idle, device.wait_idle(), image.read::<u32>())).unwrap();
    })?;
    let (idle, waited, read) = told.recv_timeout(HANG).unwrap();
    assert_eq!(idle?, [7]);
    refused(waited, "cannot wait for the device that runs it");
    refused(read, "cannot wait for the device that runs it");
    device.wait_idle()
}
