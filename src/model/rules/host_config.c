#include "model/rules/host_config.h"

#define KEY(name) #name, offsetof(HostConfig, name)

const HostKey HOST_KEYS[] = {
    {KEY(start), true, NULL},       {KEY(address), false, NULL}, {KEY(seed), false, "start"},
    {KEY(ready), false, NULL},      {KEY(stop), true, "start"},  {KEY(reset), true, "address"},
    {KEY(advertises), false, NULL}, {KEY(sign), true, NULL},     {0}};
