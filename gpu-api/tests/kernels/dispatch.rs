//! Ranges, arguments, groups, program-scope memory and printing, against plain Rust.

use crate::*;
use std::sync::{Arc, Mutex};

#[test]
fn each_work_item_knows_its_place() {
    let source = "kernel void k(global ulong4 *out) {
        for (int axis = 0; axis < 3; axis++) {
            out[3 * get_global_linear_id() + axis] = (ulong4)(get_global_id(axis), get_local_id(axis),
                get_group_id(axis) * 100 + get_num_groups(axis), get_global_size(axis) * 100 + get_work_dim());
        }
    }";
    each_build(source, |device, kernel| {
        let (size, offset, local) = ([6, 10, 4], [7, 3_000_000_000, 1], [3u32, 5, 2]);
        let range = NdRange::new(size).offset(offset).local_size(local);
        let found = results::<[[u64; 4]; 3]>(device, kernel, &range, 240, &[]).unwrap();
        for (index, found) in (0..).zip(found) {
            let at = [index % 6, index / 6 % 10, index / 60];
            let expected = [0, 1, 2].map(|i| (i, u64::from(local[i]))).map(|(i, side)| {
                let groups = at[i] / side * 100 + size[i] / side;
                [at[i] + offset[i], at[i] % side, groups, size[i] * 100 + 3]
            });
            assert_eq!(found, expected);
        }
    });
}

#[test]
fn any_range_runs_each_item_once_if_we_choose_the_groups() {
    for sees_groups in ["1", "get_local_id(0) < get_local_size(0)"] {
        each_build(
            &format!("kernel void k(global uint *out) {{ out[get_global_linear_id()] += {sees_groups}; }}"),
            |device, kernel| {
                for size in [&[0][..], &[1], &[70_001], &[37, 11], &[3, 5, 7], &[64, 32]] {
                    let count = size.iter().product::<u64>() as usize;
                    let found = results::<u32>(device, kernel, &NdRange::new(size), count + 300, &[]).unwrap();
                    assert!(found == [vec![1; count], vec![0; 300]].concat(), "{size:?}");
                }
            },
        );
    }
}

#[test]
fn values_arrive_as_opencl_lays_them_out() {
    let source = "typedef struct { char a; double b; short c[200]; } Big;
        kernel void k(global double *out, char a, float3 b, Big big, ulong8 c, constant int *d, global int *none) {
            big.c[get_global_id(0)] += 1000;
            out[get_global_id(0)] = a + b.z + big.a + big.b + big.c[0] + big.c[199] + c.s7 + d[1] + (none == 0);
        }";
    each_build(source, |device, kernel| {
        use ParameterKind::*;
        let kinds: Vec<_> = kernel.info().parameters().iter().map(|parameter| parameter.kind).collect();
        assert_eq!(kinds, [Global, Value(1), Value(16), Value(416), Value(64), Constant, Global]);
        let big = [&5u64.to_le_bytes()[..], &0.5f64.to_le_bytes(), bytemuck::cast_slice(&[3i16; 200])].concat();
        let arguments = [
            Argument::value(-7i8),
            Argument::value([0f32, 0.0, 0.25, 0.0]),
            Argument::bytes(&big),
            Argument::value([20u64; 8]),
            Argument::buffer(&device.create_buffer_from(&[0, 300]).unwrap()),
            Argument::NULL,
        ];
        assert_eq!(results::<f64>(device, kernel, &NdRange::new([2]), 2, &arguments).unwrap(), [1325.75, 325.75]);
    });
}

#[test]
fn buffers_may_be_the_same_or_overlap() {
    let source = "kernel void k(global int *x, global int *same, global int *later) {
        int before = later[0];
        x[4] = 5;
        x[0] = (x == same) + 10 * same[4] + 100 * later[0] + 1000 * before;
    }";
    each_build(source, |device, kernel| {
        let all = device.create_buffer_from(&[1i32; 8]).unwrap();
        run(device, kernel, &NdRange::new([1]), &[&all, &all, &all.slice(16..).unwrap()].map(Argument::from)).unwrap();
        assert_eq!(all.read::<i32>().unwrap()[0], 1551);
    });
}

#[test]
fn generic_pointers_reach_each_kind_of_memory() {
    let source =
        "void bump(int *p, int by) { *p += by + 10 * !!to_global(p) + 20 * !!to_local(p) + 30 * !!to_private(p); }
        kernel void k(global int *out) {
            local int shared[16];
            size_t i = get_local_id(0);
            int own = 0, *all[3] = {out + i, shared + i, &own};
            shared[i] = 0;
            bump(all[i % 3], 1);
            out[i] += 100 * shared[i] + 10000 * own;
        }";
    each_build(source, |device, kernel| {
        let found = results::<i32>(device, kernel, &NdRange::new([12]).local_size([12]), 12, &[]).unwrap();
        assert_eq!(found, [11, 2100, 310_000].repeat(4));
    });
}

#[test]
fn groups_and_subgroups_reduce_scan_and_broadcast() {
    let source = "#pragma OPENCL EXTENSION cl_khr_subgroups : enable
        kernel void k(global long8 *out) {
            long x = (int)get_global_id(0) * 7 % 31 - 9;
            out[get_global_id(0)] = (long8)(work_group_reduce_add(x), work_group_scan_inclusive_min((int)x),
                work_group_scan_exclusive_add((float)x), work_group_broadcast(x, 67),
                work_group_any(x == 21) + 2 * work_group_all(x > -9), sub_group_reduce_max(x),
                sub_group_broadcast(x, 1), get_sub_group_size() + 10 * get_num_sub_groups());
        }";
    each_build(source, |device, kernel| {
        let found = results::<[i64; 8]>(device, kernel, &NdRange::new([150]).local_size([75]), 150, &[]).unwrap();
        let all: Vec<i64> = (0..150).map(|i| i * 7 % 31 - 9).collect();
        for (i, found) in found.into_iter().enumerate() {
            let (group, own) = (&all[i / 75 * 75..][..75], i % 75);
            let subgroup = group.chunks(8).nth(own / 8).unwrap();
            let (least, most) = (*group[..=own].iter().min().unwrap(), *subgroup.iter().max().unwrap());
            let sums: [i64; 2] = [group, &group[..own]].map(|part| part.iter().sum());
            assert_eq!(found, [sums[0], least, sums[1], group[67], 1, most, subgroup[1], subgroup.len() as i64 + 100]);
        }
    });
}

#[test]
fn kernels_share_the_variables_of_their_program() {
    let source = "global int counts[3] = {5, 6, 7}; global int *global next = counts + 1; global atomic_int total;
        kernel void move() { next++; }
        kernel void add() { atomic_fetch_add(&total, *next); }";
    let device = Device::new().unwrap();
    for build in BUILDS {
        let program = device.create_kernel_program(&module(source, &format!("{build} -cl-std=CL2.0"))).unwrap();
        for (name, count) in [("add", 100), ("move", 1), ("add", 10)] {
            run(&device, &program.kernel(name).unwrap(), &NdRange::new([count]), &[]).unwrap();
        }
        assert_eq!(program.variable("total").unwrap().read::<i32>().unwrap(), [670]);
    }
}

#[test]
fn printf_formats_as_c_does() {
    let source = r#"kernel void k(float x) {
        if (get_global_id(0) != 1) return;
        printf("%5d|%-4u|%+.3d|%#x|%02hhX|%ld|%c|%.2s|%s|%%\n", -12, 7u, 5, 255, 266, -5000000000L, 'z', "abc", x > 0 ? "yes" : "no");
        printf("%f|%8.2e|%g|%G|%a|%5.1v3hlf|%v2hhd", x, x * 1000, x / 1e5f, 100.0, x, (float3)(x, 2, -INFINITY), (char2)(-1, 2));
    }"#;
    let (device, text) = (Device::new().unwrap(), Arc::new(Mutex::new(String::new())));
    for build in BUILDS {
        let sink = text.clone();
        let print = move |more: &str| sink.lock().unwrap().push_str(more);
        let program = device.create_kernel_program_with_printer(&module(source, build), print).unwrap();
        run(&device, &program.kernel("k").unwrap(), &NdRange::new([4]), &[Argument::value(1.5f32)]).unwrap();
        let expected = "  -12|7   |+005|0xff|0A|-5000000000|z|ab|yes|%\n1.500000|1.50e+03|1.5e-05|100|0x1.8p+0|  1.5,  2.0, -inf|-1,2";
        assert_eq!(std::mem::take(&mut *text.lock().unwrap()), expected);
    }
}
