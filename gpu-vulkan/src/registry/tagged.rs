//! Declares structures and handles in the way of ash.

/// Each structure has its type number, and starts with that and the link of its chain.
macro_rules! tagged {
    ($($name:ident = $tag:literal { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            pub s_type: ash::vk::StructureType,
            pub p_next: *const std::ffi::c_void,
            $(pub $field: $type,)*
        }

        // SAFETY: it starts with the two fields of every structure in a chain, and this is its number in the registry.
        unsafe impl ash::vk::TaggedStructure for $name {
            const STRUCTURE_TYPE: ash::vk::StructureType = ash::vk::StructureType::from_raw($tag);
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: every field is a number, a handle or a raw pointer, for which zeros are a value.
                Self { s_type: <Self as ash::vk::TaggedStructure>::STRUCTURE_TYPE, ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}

macro_rules! handles {
    ($($name:ident = $kind:literal;)*) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(u64);

        impl ash::vk::Handle for $name {
            const TYPE: ash::vk::ObjectType = ash::vk::ObjectType::from_raw($kind);

            fn as_raw(self) -> u64 {
                self.0
            }

            fn from_raw(raw: u64) -> Self {
                Self(raw)
            }
        }
    )*};
}

pub(super) use {handles, tagged};
