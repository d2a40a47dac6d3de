/* There is no compiler, so each PTX kernel that the tests load has a stand-in here, found by its name. */
#include <string.h>

#include "driver.h"

static void copy_words(const struct p2psim_launch *launch)
{
    size_t bytes = (size_t)launch->grid.x * launch->block.x * sizeof(uint32_t);
    const void *from = launch->memory(P2PSIM_ARGUMENT(1, void *), bytes);
    memcpy(launch->memory(P2PSIM_ARGUMENT(0, void *), bytes), from, bytes);
}

static const struct p2psim_image copy_image = {
    P2PSIM_IMAGE_MAGIC, "copy_words", copy_words, {sizeof(void *), sizeof(void *)}};

const struct p2psim_image *ptx_stand_in(const char *text)
{
    bool is_ptx = strncmp(text, ".version ", strlen(".version ")) == 0;
    return is_ptx && strstr(text, ".entry copy_words(") ? &copy_image : NULL;
}
