// The optimizers, the learning rate schedulers and the gradient scaler.
#pragma once

#include "taper/optim/adagrad.h"
#include "taper/optim/adam.h"
#include "taper/optim/grad_scaler.h"
#include "taper/optim/lbfgs.h"
#include "taper/optim/lr_scheduler.h"
#include "taper/optim/one_cycle.h"
#include "taper/optim/optimizer.h"
#include "taper/optim/reduce_on_plateau.h"
#include "taper/optim/rmsprop.h"
#include "taper/optim/schedulers.h"
#include "taper/optim/serialize.h"
#include "taper/optim/sgd.h"
#include "taper/optim/sparse_adam.h"
#include "taper/optim/state_equality.h"
