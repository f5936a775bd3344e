//! Memory that is sparse, shared or the program's own.

use crate::gpu::*;
use ash::vk::{self, BufferUsageFlags as Usage, ExternalMemoryHandleTypeFlags as Kind};
use std::ffi::c_void;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

const COPIES: Usage = Usage::from_raw(Usage::TRANSFER_SRC.as_raw() | Usage::TRANSFER_DST.as_raw());

#[cfg(target_os = "linux")]
fn first_word(gpu: &Gpu, memory: vk::DeviceMemory) -> *mut u32 {
    unsafe { gpu.vk.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap().cast() }
}

#[test]
#[cfg(target_os = "linux")]
fn a_sparse_buffer_shows_the_blocks_that_are_bound_to_it() {
    let gpu = Gpu::new();
    const BLOCK: u64 = 64 << 10;
    let flags = vk::BufferCreateFlags::SPARSE_BINDING | vk::BufferCreateFlags::SPARSE_RESIDENCY;
    unsafe {
        let sparse = make!(
            gpu,
            create_buffer,
            destroy_buffer,
            vk::BufferCreateInfo::default().size(3 * BLOCK).usage(COPIES).flags(flags)
        );
        let kind = gpu.vk.get_buffer_memory_requirements(sparse).memory_type_bits.ilog2();
        let memory = make!(
            gpu,
            allocate_memory,
            free_memory,
            vk::MemoryAllocateInfo::default().allocation_size(BLOCK).memory_type_index(kind)
        );
        first_word(&gpu, memory).write(7);
        let bind = |block: u64, memory| {
            let binds = [vk::SparseMemoryBind::default().resource_offset(block * BLOCK).size(BLOCK).memory(memory)];
            let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(sparse).binds(&binds)];
            gpu.vk
                .queue_bind_sparse(
                    gpu.queue,
                    &[vk::BindSparseInfo::default().buffer_binds(&buffers)],
                    vk::Fence::null(),
                )
                .unwrap();
        };
        let first_words = || {
            let words = gpu.buffer(&[9; 3]);
            let regions =
                [0, 1, 2].map(|block| vk::BufferCopy { src_offset: block * BLOCK, dst_offset: 4 * block, size: 4 });
            gpu.run(|vk, commands| vk.cmd_copy_buffer(commands, sparse, words.vk, &regions));
            words.read()
        };
        bind(1, memory);
        assert_eq!(first_words(), [0, 7, 0]);
        bind(1, vk::DeviceMemory::null());
        bind(2, memory);
        assert_eq!(first_words(), [0, 0, 7]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn two_devices_share_memory_and_a_semaphore_by_descriptor() {
    let [giver, taker] = [Gpu::new(), Gpu::new()];
    let size = vk::MemoryAllocateInfo::default().allocation_size(64);
    unsafe {
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(Kind::OPAQUE_FD);
        let given = make!(giver, allocate_memory, free_memory, size.push_next(&mut export));
        let asked = vk::MemoryGetFdInfoKHR::default().memory(given).handle_type(Kind::OPAQUE_FD);
        let fd = ash::khr::external_memory_fd::Device::new(&giver.instance, &giver.vk).get_memory_fd(&asked).unwrap();
        let mut import = vk::ImportMemoryFdInfoKHR::default().handle_type(Kind::OPAQUE_FD).fd(fd);
        let taken = make!(taker, allocate_memory, free_memory, size.push_next(&mut import));
        let buffer =
            make!(giver, create_buffer, destroy_buffer, vk::BufferCreateInfo::default().size(64).usage(COPIES));
        giver.vk.bind_buffer_memory(buffer, given, 0).unwrap();

        let kind = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(kind);
        let signal = [make!(
            giver,
            create_semaphore,
            destroy_semaphore,
            vk::SemaphoreCreateInfo::default().push_next(&mut export)
        )];
        let wait = [make!(taker, create_semaphore, destroy_semaphore, vk::SemaphoreCreateInfo::default())];
        let [from, to] =
            [&giver, &taker].map(|gpu| ash::khr::external_semaphore_fd::Device::new(&gpu.instance, &gpu.vk));
        let fd = from
            .get_semaphore_fd(&vk::SemaphoreGetFdInfoKHR::default().semaphore(signal[0]).handle_type(kind))
            .unwrap();
        to.import_semaphore_fd(&vk::ImportSemaphoreFdInfoKHR::default().semaphore(wait[0]).handle_type(kind).fd(fd))
            .unwrap();

        let stages = [vk::PipelineStageFlags::ALL_COMMANDS];
        let waiting = vk::SubmitInfo::default().wait_semaphores(&wait).wait_dst_stage_mask(&stages);
        taker.vk.queue_submit(taker.queue, &[waiting], vk::Fence::null()).unwrap();
        let fill = [giver.record(None, |vk, commands| vk.cmd_fill_buffer(commands, buffer, 0, 64, 5)).unwrap()];
        let filling = vk::SubmitInfo::default().command_buffers(&fill).signal_semaphores(&signal);
        giver.vk.queue_submit(giver.queue, &[filling], vk::Fence::null()).unwrap();
        taker.vk.queue_wait_idle(taker.queue).unwrap();
        assert_eq!(first_word(&taker, taken).read(), 5);
    }
}

#[test]
fn a_host_pointer_takes_copies_to_its_end_but_leaves_shaders_room_to_read_on() {
    #[repr(align(64))]
    struct Aligned([u32; 64]);
    let mut own = Aligned([0; _]);
    let gpu = Gpu::new();
    unsafe {
        let import = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(Kind::HOST_ALLOCATION_EXT);
        let mut import = import.host_pointer(own.0.as_mut_ptr().cast());
        let memory = make!(
            gpu,
            allocate_memory,
            free_memory,
            vk::MemoryAllocateInfo::default().allocation_size(256).push_next(&mut import)
        );
        let bound = |size, usage| {
            let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(Kind::HOST_ALLOCATION_EXT);
            let buffer = make!(
                gpu,
                create_buffer,
                destroy_buffer,
                vk::BufferCreateInfo::default().size(size).usage(usage).push_next(&mut external)
            );
            (
                gpu.vk.get_buffer_memory_requirements(buffer).size,
                gpu.vk.bind_buffer_memory(buffer, memory, 0).map(|()| buffer).ok(),
            )
        };
        assert_eq!(bound(256, Usage::STORAGE_BUFFER), (320, None));
        assert!(matches!(bound(192, Usage::STORAGE_BUFFER), (256, Some(_))));
        let (256, Some(buffer)) = bound(256, COPIES) else { panic!("a buffer for copies needs no more than its size") };
        gpu.run(|vk, commands| vk.cmd_fill_buffer(commands, buffer, 0, 256, 3));
    }
    assert_eq!(own.0, [3; 64]);
}

#[test]
fn objects_come_from_the_allocation_callbacks_and_go_back_to_them() {
    static ALLOWED: AtomicI32 = AtomicI32::new(1);
    const ROOM: std::alloc::Layout = std::alloc::Layout::new::<[u128; 64]>();
    unsafe extern "system" fn allocate(
        _: *mut c_void,
        size: usize,
        alignment: usize,
        _: vk::SystemAllocationScope,
    ) -> *mut c_void {
        if ALLOWED.load(Relaxed) == 0 {
            return std::ptr::null_mut();
        }
        ALLOWED.fetch_sub(1, Relaxed);
        assert!(size <= ROOM.size() && alignment <= ROOM.align());
        unsafe { std::alloc::alloc(ROOM).cast() }
    }
    unsafe extern "system" fn free(_: *mut c_void, memory: *mut c_void) {
        ALLOWED.fetch_add(1, Relaxed);
        unsafe { std::alloc::dealloc(memory.cast(), ROOM) }
    }
    let gpu = Gpu::new();
    let callbacks = vk::AllocationCallbacks::default().pfn_allocation(Some(allocate)).pfn_free(Some(free));
    unsafe {
        let event = gpu.vk.create_event(&Default::default(), Some(&callbacks)).unwrap();
        assert_eq!(
            gpu.vk.create_event(&Default::default(), Some(&callbacks)),
            Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY)
        );
        gpu.vk.destroy_event(event, Some(&callbacks));
    }
    assert_eq!(ALLOWED.load(Relaxed), 1);
}
