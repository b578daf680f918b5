#pragma once

// The whole library.
#include "spinet/error.h"
#include "spinet/model.h"
#include "spinet/read.h"
#include "spinet/recall.h"
#include "spinet/train.h"
