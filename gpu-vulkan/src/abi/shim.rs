//! Turns a plain Rust function into a Vulkan entry point.
//!
//! A handler takes [`Arg`]s and gives a [`Reply`]. Its shim converts both, stops a panic, keeps the application's
//! floating-point mode away from it, and afterwards delivers the messages that wait. Handlers are called by
//! their shims, or by each other with what they were given, so each may assume valid usage of its arguments.

use crate::error::{Error, Result};
use crate::mailbox;
use ash::vk;
use gpu_core::float_mode;
use gpu_runtime::catch_panic;

/// A parameter of a handler.
pub trait Arg {
    /// Its type in C.
    type Abi;

    /// # Safety
    /// `abi` follows valid usage, and the result does not outlive the call.
    unsafe fn from_abi(abi: Self::Abi) -> Self;
}

macro_rules! args {
    ($(<$($generic:ident)?> $rust:ty: $abi:ty = $convert:expr;)*) => {$(
        impl<$($generic)?> Arg for $rust {
            type Abi = $abi;

            #[inline]
            #[allow(unused_unsafe)]
            unsafe fn from_abi(abi: $abi) -> Self {
                // SAFETY: under valid usage a pointer that is not optional leads to a live, unaliased value.
                unsafe { $convert(abi) }
            }
        }
    )*};
    ($($plain:ty),*) => { args! { $(<> $plain: $plain = std::convert::identity;)* } };
}

args! {
    <T> *const T: *const T = std::convert::identity;
    <T> *mut T: *mut T = std::convert::identity;
    <T> &T: *const T = |pointer: *const T| &*pointer;
    <T> &mut T: *mut T = |pointer: *mut T| &mut *pointer;
    <> &std::ffi::CStr: *const std::ffi::c_char = std::ffi::CStr::from_ptr;
}

args! {
    u32, i32, u64, usize, f32, vk::Instance, vk::PhysicalDevice, vk::Device, vk::Image, vk::DeviceMemory,
    vk::SurfaceKHR, vk::SwapchainKHR, vk::Fence, vk::Semaphore, vk::PipelineCache, vk::PipelineLayout,
    vk::SamplerYcbcrConversion, vk::Format, vk::ImageType, vk::ImageTiling, vk::ImageLayout, vk::IndexType, vk::Filter,
    vk::PipelineBindPoint, vk::SubpassContents, vk::ImageUsageFlags, vk::ImageCreateFlags, vk::SampleCountFlags,
    vk::MemoryMapFlags, vk::QueryResultFlags, vk::QueryControlFlags, vk::DescriptorPoolResetFlags,
    vk::CommandPoolResetFlags, vk::CommandPoolTrimFlags, vk::CommandBufferResetFlags, vk::StencilFaceFlags,
    vk::PipelineStageFlags, vk::DependencyFlags, vk::ShaderStageFlags, vk::PipelineStageFlags2, vk::CullModeFlags,
    vk::FrontFace, vk::PrimitiveTopology, vk::CompareOp, vk::StencilOp, vk::LogicOp, vk::ObjectType, vk::Buffer, u16,
    vk::PrivateDataSlot, vk::DeferredOperationKHR, vk::DebugUtilsMessageSeverityFlagsEXT,
    vk::DebugUtilsMessageTypeFlagsEXT, vk::TessellationDomainOrigin, vk::PolygonMode, vk::ProvokingVertexModeEXT,
    vk::LineRasterizationModeKHR, vk::ShaderGroupShaderKHR, vk::ImageAspectFlags, vk::AccelerationStructureKHR,
    vk::AccelerationStructureBuildTypeKHR, vk::QueryType, vk::DescriptorType, vk::CommandBuffer,
    vk::ExternalMemoryHandleTypeFlags, vk::ConservativeRasterizationModeEXT
}

/// What a handler returns.
pub trait Reply {
    /// Its type in C.
    type Abi;
    /// What the application gets after a panic.
    const PANICKED: Self::Abi;

    fn into_abi(self) -> Self::Abi;
}

macro_rules! replies {
    ($($rust:ty: $abi:ty = $convert:expr, $panicked:expr;)*) => {$(
        impl Reply for $rust {
            type Abi = $abi;
            const PANICKED: $abi = $panicked;

            #[inline]
            fn into_abi(self) -> $abi {
                $convert(self)
            }
        }
    )*};
}

replies! {
    (): () = std::convert::identity, ();
    u32: u32 = std::convert::identity, 0;
    u64: u64 = std::convert::identity, 0;
    bool: vk::Bool32 = vk::Bool32::from, vk::FALSE;
    vk::PFN_vkVoidFunction: vk::PFN_vkVoidFunction = std::convert::identity, None;
    Result<vk::Result>: vk::Result = |reply: Self| reply.unwrap_or_else(Error::report), vk::Result::ERROR_UNKNOWN;
    Result: vk::Result = |reply: Self| reply.map(|()| vk::Result::SUCCESS).into_abi(), vk::Result::ERROR_UNKNOWN;
}

/// Runs a handler, and gives `panicked` if it panics.
#[inline(always)]
fn enter<T>(call: impl FnOnce() -> T, panicked: T) -> T {
    let recover = |panic: String| {
        gpu_runtime::report(&panic);
        panicked
    };
    // The commands that return nothing only copy their floats, and recording must stay cheap.
    let reply = if size_of::<T>() == 0 {
        catch_panic(call).unwrap_or_else(recover)
    } else {
        mailbox::keeping_own(|| catch_panic(|| float_mode::with_default(call)).unwrap_or_else(recover))
    };
    mailbox::deliver();
    reply
}

/// A function that can be a handler.
pub trait EntryPoint<Args> {
    /// The type of its C function.
    type Shim;

    fn shim(self) -> Self::Shim;
}

macro_rules! shims {
    () => {};
    ($first:ident $First:ident $($rest:tt)*) => {
        shims!(@one $first $First $($rest)*);
        shims!($($rest)*);
    };
    (@one $($arg:ident $Arg:ident)*) => {
        impl<Handler: Fn($($Arg),*) -> R + Copy, R: Reply, $($Arg: Arg),*> EntryPoint<($($Arg,)*)> for Handler {
            type Shim = unsafe extern "system" fn($($Arg::Abi),*) -> R::Abi;

            fn shim(self) -> Self::Shim {
                unsafe extern "system" fn shim<Handler: Fn($($Arg),*) -> R + Copy, R: Reply, $($Arg: Arg),*>(
                    $($arg: $Arg::Abi),*
                ) -> R::Abi {
                    const { assert!(size_of::<Handler>() == 0, "a handler must be a function, with no state") };
                    // SAFETY: the handler has no bytes and is `Copy`, and the application follows valid usage.
                    let call = || unsafe { std::mem::zeroed::<Handler>()($($Arg::from_abi($arg)),*).into_abi() };
                    enter(call, R::PANICKED)
                }
                shim::<Handler, R, $($Arg),*>
            }
        }
    };
}

shims!(a A b B c C d D e E f F g G h H i I j J k K);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_code() {
        fn handler(value: &u32) -> Result {
            assert_eq!(*value, 0, "on purpose");
            Ok(())
        }
        // SAFETY: the pointers lead to live values.
        let codes = [0, 1].map(|value| unsafe { handler.shim()(&value) });
        assert_eq!(codes, [vk::Result::SUCCESS, vk::Result::ERROR_UNKNOWN]);
    }
}
