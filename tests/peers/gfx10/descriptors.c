/* Asks RADV for descriptors. Each line of standard input gets a line of decimal numbers, or an empty one if RADV does
 * not offer the format. Enumerants are Vulkan's.
 *
 *   buffer TYPE ADDRESS BYTES FORMAT                    the descriptor
 *   sampler MAG MIN MIP U V W COMPARES OP BORDER UNNORMALIZED ANISOTROPY BIAS MIN_LOD MAX_LOD
 *                                                       likewise; levels of detail count in 256ths
 *   image TYPE VIEW FORMAT WIDTH HEIGHT DEPTH LEVELS R G B A
 *                                                       the descriptor of a linear image, and then the offset, the
 *                                                       row pitch and the slice pitch of each level
 *
 * Usage: descriptors LIBVULKAN_RADEON */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <vulkan/vulkan_core.h>

static PFN_vkGetInstanceProcAddr lookup;
static VkInstance instance;
static VkPhysicalDevice gpu;
static VkDevice device;

#define VK(name) ((PFN_vk##name)lookup(instance, "vk" #name))
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) do { if (call) errx(1, "%s failed", #call); } while (0)

static void start(const char *library)
{
    void *radv = dlopen(library, RTLD_NOW);
    if (!radv || !(lookup = (PFN_vkGetInstanceProcAddr)dlsym(radv, "vk_icdGetInstanceProcAddr")))
        errx(1, "%s", dlerror());
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    CHECK(VK(CreateInstance)(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application},
                             NULL, &instance));
    CHECK(VK(EnumeratePhysicalDevices)(instance, &(uint32_t){1}, &gpu));
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
        .enabledExtensionCount = 1, .ppEnabledExtensionNames = &(const char *){"VK_EXT_descriptor_buffer"}};
    CHECK(VK(CreateDevice)(gpu, &info, NULL, &device));
}

static void print_descriptor(VkDescriptorType type, VkDescriptorDataEXT data, int words)
{
    /* A sampled image's descriptor is followed by that of its FMASK. */
    uint32_t descriptor[16];
    size_t bytes = type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ? sizeof descriptor : 4 * (size_t)words;
    VK(GetDescriptorEXT)(device, &(VkDescriptorGetInfoEXT){TYPE(DESCRIPTOR_GET_INFO_EXT), .type = type, .data = data},
                         bytes, descriptor);
    for (int i = 0; i < words; i++) printf("%u ", descriptor[i]);
}

static VkFormatProperties features(VkFormat format)
{
    VkFormatProperties properties;
    VK(GetPhysicalDeviceFormatProperties)(gpu, format, &properties);
    return properties;
}

static void buffer(const int64_t *n)
{
    VkDescriptorAddressInfoEXT view = {TYPE(DESCRIPTOR_ADDRESS_INFO_EXT), .address = n[1], .range = n[2], .format = n[3]};
    if (!view.format || features(view.format).bufferFeatures & VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT)
        print_descriptor(n[0], (VkDescriptorDataEXT){.pUniformBuffer = &view}, 4);
}

static void sampler(const int64_t *n)
{
    VkSamplerCreateInfo info = {TYPE(SAMPLER_CREATE_INFO), .magFilter = n[0], .minFilter = n[1], .mipmapMode = n[2],
        .addressModeU = n[3], .addressModeV = n[4], .addressModeW = n[5], .compareEnable = n[6], .compareOp = n[7],
        .borderColor = n[8], .unnormalizedCoordinates = n[9], .anisotropyEnable = n[10] > 1, .maxAnisotropy = n[10],
        .mipLodBias = n[11] / 256.0f, .minLod = n[12] / 256.0f, .maxLod = n[13] / 256.0f};
    VkSampler made;
    CHECK(VK(CreateSampler)(device, &info, NULL, &made));
    print_descriptor(VK_DESCRIPTOR_TYPE_SAMPLER, (VkDescriptorDataEXT){.pSampler = &made}, 4);
}

static void image(const int64_t *n)
{
    static const VkImageType image_types[] = {0, 1, 2, 1, 0, 1, 1};
    const int stores = n[0] == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, is_volume = n[1] == VK_IMAGE_VIEW_TYPE_3D;
    const VkFormatFeatureFlags needed = stores ? VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT : VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT;
    if (!(features(n[2]).linearTilingFeatures & needed)) return;

    VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO), .imageType = image_types[n[1]], .format = n[2],
        .extent = {n[3], n[4], is_volume ? n[5] : 1}, .mipLevels = n[6], .arrayLayers = is_volume ? 1 : n[5],
        .samples = 1, .tiling = VK_IMAGE_TILING_LINEAR,
        .usage = stores ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT};
    VkImage made;
    VkMemoryRequirements needs;
    VkDeviceMemory memory;
    CHECK(VK(CreateImage)(device, &info, NULL, &made));
    VK(GetImageMemoryRequirements)(device, made, &needs);
    CHECK(VK(AllocateMemory)(device, &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size},
                             NULL, &memory));
    CHECK(VK(BindImageMemory)(device, made, memory, 0));

    VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = made, .viewType = n[1], .format = n[2],
        .components = {n[7], n[8], n[9], n[10]},
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, info.mipLevels, 0, info.arrayLayers}};
    VkDescriptorImageInfo described = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    CHECK(VK(CreateImageView)(device, &view, NULL, &described.imageView));
    print_descriptor(n[0], (VkDescriptorDataEXT){.pSampledImage = &described}, 8);
    for (uint32_t level = 0; level < info.mipLevels; level++) {
        VkSubresourceLayout at;
        VK(GetImageSubresourceLayout)(device, made, &(VkImageSubresource){VK_IMAGE_ASPECT_COLOR_BIT, level, 0}, &at);
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " ", at.offset, at.rowPitch, is_volume ? at.depthPitch : at.arrayPitch);
    }
    VK(FreeMemory)(device, memory, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2) errx(2, "usage: descriptors LIBVULKAN_RADEON < questions");
    start(argv[1]);
    for (char kind[16]; scanf("%15s", kind) == 1; printf("\n")) {
        int64_t numbers[16] = {0};
        for (int i = 0; i < 16 && scanf("%" SCNd64, &numbers[i]) == 1; i++) continue;
        (kind[0] == 'b' ? buffer : kind[0] == 's' ? sampler : image)(numbers);
    }
    return 0;
}
