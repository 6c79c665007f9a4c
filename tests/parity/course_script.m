% A script as a course would write it. fitcsvm in a comment is not a use.
clear all; close all; clc
pkg load statistics
load fisheriris
rng (42);
Y = grp2idx (species);
Mdl = fcnntrain (zscore (meas), Y, [5, 4], 'relu', 'softmax', 1, 0.01, 3, true);
c = cvpartition (species, 'HoldOut', 0.3);
net = fitcnet (meas(training (c),:), species(training (c)), 'IterationLimit', 10);
[labels, scores] = net.predict (meas(test (c),:));
confusionmat (species(test (c)), labels)
figure; plot (scores); title ('ttest in a title is not a use either');
noise = raylrnd (1, 2, 2)'; range = noise';
cv = crossval (net, 'KFold', 3);
kfoldfun (cv, @(model, X, Y, W, Xtest, Ytest, Wtest) rows (Xtest));
predict (cv.Trained{2}, meas(1,:));
net.ScoreTransform = @(x) x .^ 2;
[~, squared] = predict (net, meas);
try, predict (net, [1, 2]); end
rand ('seed', 3);
for i = 1:3, randperm (4); end
