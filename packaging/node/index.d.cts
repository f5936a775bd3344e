/** The path of the driver's manifest, for VK_DRIVER_FILES. */
export const manifest: string;

/**
 * Makes tilepipe the only Vulkan driver of this process and its children. Call it on the main thread, before Vulkan is
 * first used: a worker thread has only a copy of the environment.
 */
export function select(): void;
