//! Kernels whose results are exact give what PoCL gives, in every build and on both back ends.

use crate::opencl::{Data, Pocl};
use crate::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const SOURCE: &str = include_str!("sources/programs.cl");

#[test]
#[ignore = "needs PoCL"]
fn programs_of_many_shapes_agree() {
    let mut rng = SmallRng::seed_from_u64(1);
    let input = Data::Buffer((0..1024).map(|_| rng.random()).collect());
    let (data, pocl) = ([input, Data::Buffer(vec![0; 1024]), Data::Local(256), Data::Value(21)], Pocl::new(SOURCE));
    let devices =
        [Device::new(), Device::with_desc(&DeviceDesc::new().backend(Backend::Interpreter))].map(Result::unwrap);
    let modules = BUILDS.map(|build| (build, module(SOURCE, build)));
    let kernels = devices[0].create_kernel_program(&modules[0].1).unwrap().kernels();
    assert_eq!(kernels.len(), SOURCE.matches("\nKERNEL(").count());
    for name in kernels.iter().map(KernelInfo::name) {
        let peer = pocl.kernel(name, &data);
        peer.run(&[128], Some(&[32]));
        let expected = peer.read(1);
        assert!(expected.iter().any(|&word| word != 0), "{name} does nothing");
        for (device, (build, module)) in
            devices.iter().flat_map(|device| modules.iter().map(move |module| (device, module)))
        {
            let kernel = device.create_kernel_program(module).unwrap().kernel(name).unwrap();
            let (arguments, buffers): (Vec<_>, Vec<_>) = data.iter().map(|data| data.upload(device)).unzip();
            run(device, &kernel, &NdRange::new([128]).local_size([32]), &arguments).unwrap();
            let found = buffers[1].as_ref().unwrap().read::<u32>().unwrap();
            let wrong = (0..found.len()).find(|&i| found[i] != expected[i]).map(|i| (i, found[i], expected[i]));
            assert_eq!(wrong, None, "{name}, {build}, {device:?}");
        }
    }
}
