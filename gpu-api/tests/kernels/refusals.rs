//! Wild pointers harm nothing, and misuse and what is not offered are errors that name their cause.

use crate::*;
use std::time::Duration;

#[test]
fn wild_pointers_reach_nothing() {
    let source = "constant int table[2] = {1, 2};
        kernel void k(global int *out, global int *small, local int *shared, global ulong *wild, int far) {
            size_t i = get_global_id(0);
            int own[2] = {3, 4}, beside[2] = {5, 6};
            small[far + i] = small[-1 - i] = small[1 << 30] = own[far] = shared[far] = *(global int *)wild[i] = *(int *)wild[i] = 9;
            ((local int *)wild[i])[1] = ((private int *)wild[i])[1] = 9;
            out[i] = small[far] + own[far + 1] + shared[far + 1] + table[far] + *(global int *)(wild[i] + 8) + beside[i & 1];
        }";
    each_build(source, |device, kernel| {
        let (host, all) = (Box::new(0), device.create_buffer_from(&[7; 64]).unwrap());
        let wild =
            device.create_buffer_from(&[0, 4, u64::MAX - 20, (&raw const *host).addr() as u64 | 0xffff_0000]).unwrap();
        let small = all.slice(64..72).unwrap();
        let arguments = [Argument::buffer(&small), Argument::local(8), Argument::buffer(&wild), Argument::value(2)];
        assert_eq!(results::<i32>(device, kernel, &NdRange::new([4]), 4, &arguments).unwrap(), [5, 6, 5, 6]);
        assert_eq!((all.read::<i32>().unwrap(), *host), (vec![7; 64], 0));
    });
}

#[test]
fn the_watchdog_ends_an_endless_kernel() {
    let device = Device::with_desc(&DeviceDesc::new().timeout(Duration::from_millis(50))).unwrap();
    let spin = module("kernel void spin(volatile global int *flag) { while (!*flag); }", BUILDS[1]);
    let kernel = device.create_kernel_program(&spin).unwrap().kernel("spin").unwrap();
    refused(results::<i32>(&device, &kernel, &NdRange::new([1]), 1, &[]), "\"spin\" used 0.05 s of CPU time");
}

#[test]
fn a_bad_dispatch_is_refused() {
    let source =
        "kernel void k(global int *out, constant int *in, local int *shared, int n) { out[0] = in[0] + shared[n]; }";
    let (device, other) = (Device::new().unwrap(), Device::new().unwrap());
    let program = device.create_kernel_program(&module(source, BUILDS[3])).unwrap();
    let (kernel, buffer, one) = (program.kernel("k").unwrap(), device.create_buffer(64).unwrap(), NdRange::new([1]));
    let good = [Argument::buffer(&buffer), Argument::NULL, Argument::local(4), Argument::value(0)];
    let with = |index: usize, argument| {
        let mut arguments = good.clone();
        arguments[index] = argument;
        run(&device, &kernel, &one, &arguments)
    };
    refused(program.kernel("absent"), "no kernel called \"absent\"");
    refused(run(&device, &kernel, &one, &good[..3]), "takes 4 arguments, not 3");
    refused(run(&other, &kernel, &one, &good), "the kernel belongs to another device");
    refused(with(0, Argument::buffer(&other.create_buffer(4).unwrap())), "the buffer belongs to another device");
    refused(with(0, Argument::buffer(&buffer.slice(4..).unwrap())), "not a multiple of 16");
    refused(with(1, Argument::buffer(&buffer)), "the same memory as storage of a shader that writes and as a constant");
    refused(with(2, Argument::NULL), "argument 2 of \"k\" is null, where local memory belongs");
    refused(with(2, Argument::local(1 << 20)), "local memory passes the limit");
    refused(with(3, Argument::value(0u64)), "a value of 8 bytes, where a value of 4 bytes belongs");
    let over = |range| run(&device, &kernel, &range, &good);
    refused(over(NdRange::new([1; 4])), "1 to 3 dimensions");
    refused(over(NdRange::new([4, 4]).offset([1])), "an offset of 1");
    refused(over(NdRange::new([10]).local_size([4])), "non-uniform work-groups");
    refused(over(NdRange::new([2048]).local_size([2048])), "1 to 1024 work-items");
    refused(over(NdRange::new([2]).offset([u32::MAX.into()])), "32 bits");
    over(one.clone()).unwrap();
}

#[test]
fn what_is_not_offered_is_named() {
    let device = Device::new().unwrap();
    for (source, name) in [
        ("kernel void k(read_only pipe int p, global int *out) { read_pipe(p, out); }", "pipes"),
        ("kernel void k(queue_t q) { enqueue_marker(q, 0, 0, 0); }", "device-side enqueue"),
        ("kernel void k(read_only image2d_t i, global int *out) { *out = get_image_width(i); }", "images"),
        ("int f(int n) { return n ? f(n - 1) : 0; } kernel void k(int n) { f(n); }", "recursion: the function f"),
        ("int absent(); kernel void k() { absent(); }", "the function absent"),
        ("kernel void k(int n) { int all[300000]; all[n] = 1; }", "private memory passes the limit"),
    ] {
        let program = device.create_kernel_program(&module(source, "-target spir64 -O0 -cl-std=CL2.0"));
        refused(program.and_then(|program| program.kernel("k")), name);
    }
    let shader = ShaderModule::from_wgsl("@compute @workgroup_size(1) fn k() {}").unwrap();
    refused(device.create_kernel_program(&shader), "WGSL has no kernels");
}
