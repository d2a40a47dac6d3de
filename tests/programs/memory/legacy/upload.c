#include "../callers.h"

void legacy_upload(char *gpu)
{
    copy_sloppily(gpu);
}
